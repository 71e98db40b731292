using System;
using System.Collections.Generic;

namespace Playheat
{
    sealed class Fight
    {
        public string Level;
        public bool Won;
        public double Seconds;
        public double Health;
    }

    /// <summary>A player's latest fights.</summary>
    sealed class Fights
    {
        const int Most = 50;

        readonly List<Fight> fights = new List<Fight>();

        public int Count => fights.Count;

        /// <summary>A tuning's number of fights, held to what can be remembered.</summary>
        public static int Window(double count) => (int)Math.Min(Math.Max(count, 1), Most);

        public void Add(string level, bool won, double seconds, double healthLeft)
        {
            if (!Json.IsFinite(seconds) || seconds < 0) return;
            double health = won && healthLeft > 0 ? Math.Min(healthLeft, 1) : 0;
            if (fights.Count == Most) fights.RemoveAt(0);
            fights.Add(new Fight { Level = level, Won = won, Seconds = seconds, Health = health });
        }

        /// <summary>Fewer if there are fewer.</summary>
        public List<Fight> Last(int count)
        {
            count = Math.Min(count, fights.Count);
            return fights.GetRange(fights.Count - count, count);
        }

        public void Clear() => fights.Clear();
    }
}
