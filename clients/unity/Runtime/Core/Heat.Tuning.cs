using System;

namespace Playheat
{
    /// <summary>Sends a game's deaths and progress to playheat. No call waits for the network or throws.</summary>
    public static partial class Heat
    {
        internal static Client Client { get; set; }

        static Tuning Tuning => Client?.Tuning ?? Tuning.None;

        /// <summary>Asks for this player's tuning. Call it at launch or on a loading screen.</summary>
        /// <param name="done">Told on the main thread whether a current tuning is in force; before Init, at once.</param>
        /// <param name="levels">The only levels whose knobs are wanted. By default, all.</param>
        public static void FetchTuning(Action<bool> done = null, params string[] levels)
        {
            Client client = Client;
            if (client != null) client.FetchTuning(levels, done);
            else done?.Invoke(false);
        }

        /// <summary>The level's knob, else the global one, else the fallback. A fraction is rounded.</summary>
        public static int Knob(string name, int fallback, string level = null)
        {
            return Tuning.WholeKnob(name, fallback, level);
        }

        /// <summary>The level's knob, else the global one, else the fallback.</summary>
        public static float Knob(string name, float fallback, string level = null)
        {
            return (float)Knob(name, (double)fallback, level);
        }

        /// <summary>The level's knob, else the global one, else the fallback.</summary>
        public static double Knob(string name, double fallback, string level = null)
        {
            return Tuning.Knob(name, fallback, level);
        }

        /// <summary>The level's knob, else the global one, else the fallback.</summary>
        public static bool Knob(string name, bool fallback, string level = null)
        {
            return Tuning.Knob(name, fallback, level);
        }

        /// <summary>The level's knob, else the global one, else the fallback.</summary>
        public static string Knob(string name, string fallback, string level = null)
        {
            return Tuning.Knob(name, fallback, level);
        }

        /// <summary>Tells Difficulty how a fight went, with health from 0 to 1. It logs no event.</summary>
        public static void RecordFight(string level, bool won, float seconds, float healthLeft)
        {
            Client?.RecordFight(level, won, seconds, healthLeft);
        }

        /// <summary>The multiplier that the recent fights call for: above 1 is harder.</summary>
        /// <param name="wave">From 1. The first waves take less of the effect; 0 takes all of it.</param>
        public static float Difficulty(int wave = 0) => (float)(Client?.Difficulty(wave) ?? 1);

        /// <summary>The experience needed to leave a character level. Levels count from 1.</summary>
        public static double Experience(int characterLevel, double fallback)
        {
            return Tuning.Experience(characterLevel, fallback);
        }

        /// <summary>The points for one level-up, drawn anew on each call.</summary>
        public static int LevelUpPoints(int fallback) => Tuning.LevelUpPoints(fallback);

        /// <summary>The most points that a stat takes.</summary>
        public static int StatCap(string stat, int fallback) => Tuning.StatCap(stat, fallback);
    }
}
