using System;
using System.Collections.Generic;

namespace Playheat
{
    /// <summary>One reply of the service. It never changes.</summary>
    sealed class Tuning
    {
        public static readonly Tuning None = new Tuning(JsonReader.Read("{\"version\": 0}"));

        /// <summary>What every event is tagged with.</summary>
        public readonly Dictionary<string, string> Tags;
        public readonly Difficulty Difficulty;

        readonly Dictionary<string, object> knobs;
        readonly Dictionary<string, Dictionary<string, object>> levels;
        readonly Dictionary<string, double> caps;
        readonly double[] experience;
        readonly int? fewestPoints;
        readonly int extraPoints;

        Tuning(object reply)
        {
            long version = Shape.Whole(JsonReader.Member(reply, "version"));
            knobs = Shape.Members(JsonReader.Member(reply, "knobs"));
            levels = Shape.Map(JsonReader.Member(reply, "levels"), Shape.Members);
            Tags = Shape.Map(JsonReader.Member(reply, "tags"), Shape.Text);
            if (version > 0) Tags["tuning"] = Json.Number(version);
            else Tags.Clear();
            Difficulty = new Difficulty(Shape.Members(JsonReader.Member(reply, "dda")), Knob);

            object character = Shape.Members(JsonReader.Member(reply, "character"));
            experience = Shape.Numbers(JsonReader.Member(character, "experience") ?? new List<object>());
            caps = Shape.Map(JsonReader.Member(character, "caps"), Shape.Number);
            object points = JsonReader.Member(character, "points");
            if (points == null) return;
            long always = Shape.Whole(JsonReader.Member(points, "base"));
            long min = Shape.Whole(JsonReader.Member(points, "min"));
            long max = Shape.Whole(JsonReader.Member(points, "max"));
            Shape.Require(min <= max && always + max < int.MaxValue);
            fewestPoints = (int)(always + min);
            extraPoints = (int)(max - min);
        }

        /// <summary>Null if the text is not a tuning.</summary>
        public static Tuning Read(string text)
        {
            try
            {
                return new Tuning(JsonReader.Read(text));
            }
            catch (FormatException)
            {
                return null;
            }
        }

        /// <summary>T is double, bool or string.</summary>
        public T Knob<T>(string name, T fallback, string level)
        {
            if (name == null) return fallback;
            Dictionary<string, object> own = null;
            if (level != null) levels.TryGetValue(level, out own);
            object value = JsonReader.Member(own, name) ?? JsonReader.Member(knobs, name);
            return value is T ? (T)value : fallback;
        }

        public int WholeKnob(string name, int fallback, string level)
        {
            return Rounded(Knob<double>(name, fallback, level), fallback);
        }

        public double Experience(int characterLevel, double fallback)
        {
            bool tuned = characterLevel >= 1 && characterLevel <= experience.Length;
            return tuned ? experience[characterLevel - 1] : fallback;
        }

        // Not from UnityEngine.Random: the game's own sequence must not depend on the network.
        public int LevelUpPoints(int fallback)
        {
            if (fewestPoints == null) return fallback;
            return fewestPoints.Value + new Random(Guid.NewGuid().GetHashCode()).Next(extraPoints + 1);
        }

        public int StatCap(string stat, int fallback)
        {
            double cap;
            return stat != null && caps.TryGetValue(stat, out cap) ? Rounded(cap, fallback) : fallback;
        }

        static int Rounded(double number, int fallback)
        {
            double whole = Math.Round(number, MidpointRounding.AwayFromZero);
            return whole >= int.MinValue && whole <= int.MaxValue ? (int)whole : fallback;
        }
    }
}
