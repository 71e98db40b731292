using System;
using System.Collections.Generic;
using System.Linq;

namespace Playheat
{
    /// <summary>A tuning's rule for turning recent fights into a multiplier.</summary>
    sealed class Difficulty
    {
        readonly Func<string, double, string, double> knob;
        readonly string rule;
        readonly int window, streak;
        readonly double winRate, winWeight, seconds, secondsWeight, health, healthWeight;
        readonly double spareSeconds, ease, push, min, max;
        readonly double[] ramp;

        /// <param name="dda">The reply's member of that name.</param>
        /// <param name="knob">Takes a name, a fallback and a level.</param>
        public Difficulty(object dda, Func<string, double, string, double> knob)
        {
            this.knob = knob;
            Func<string, double, double> number = (name, usual) => Shape.Number(JsonReader.Member(dda, name) ?? usual);
            rule = Shape.Text(JsonReader.Member(dda, "rule") ?? "formula");
            window = Fights.Window(number("fights", 5));
            winRate = number("win_rate", 0.7);
            winWeight = number("win_weight", 0.4);
            seconds = number("seconds", 30);
            secondsWeight = number("seconds_weight", 0.008);
            health = number("health", 0.55);
            healthWeight = number("health_weight", 0.8);
            min = number("min", 0.6);
            max = number("max", 1.5);
            ramp = Shape.Numbers(JsonReader.Member(dda, "ramp") ?? new List<object> { 0.0, 0.0, 0.0, 0.0, 0.5 });
            streak = Fights.Window(number("streak", 3));
            spareSeconds = number("spare_seconds", 10);
            ease = number("ease", 0.85);
            push = number("push", 1.15);
        }

        /// <summary>Waves count from 1, so 0 is no wave.</summary>
        public double Multiplier(Fights fights, int wave)
        {
            if (fights.Count == 0 || (rule != "formula" && rule != "streak")) return 1;
            double unbounded = rule == "formula" ? ByFormula(fights.Last(window)) : ByStreak(fights.Last(streak));
            double full = Math.Min(Math.Max(unbounded, min), max);
            return wave >= 1 && wave <= ramp.Length ? 1 + (full - 1) * ramp[wave - 1] : full;
        }

        double ByFormula(List<Fight> recent)
        {
            return 1
                + winWeight * (recent.Average(fight => fight.Won ? 1.0 : 0.0) - winRate)
                - secondsWeight * recent.Average(fight => fight.Seconds - Target(fight))
                + healthWeight * (recent.Average(fight => fight.Health) - health);
        }

        double ByStreak(List<Fight> recent)
        {
            if (recent.Count < streak) return 1;
            if (recent.All(fight => !fight.Won)) return ease;
            return recent.All(fight => fight.Won && Limit(fight) - fight.Seconds > spareSeconds) ? push : 1;
        }

        double Target(Fight fight) => knob("dda_seconds", seconds, fight.Level);

        double Limit(Fight fight) => knob("time_limit", Target(fight), fight.Level);
    }
}
