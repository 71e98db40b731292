using System;
using System.Collections.Generic;
using System.Linq;

namespace Playheat
{
    /// <summary>Takes a tuning call as a JSON list, under the browser client's names, and answers in JSON.</summary>
    static class TuningDriver
    {
        // What each fetch has reported, or null.
        static readonly List<bool?> Fetches = new List<bool?>();

        public static string Obey(string json)
        {
            var call = (List<object>)JsonReader.Read(json);
            Func<int, object> at = place => call.ElementAtOrDefault(place);
            Func<int, int> whole = place => Convert.ToInt32(at(place));
            switch ((string)call[0])
            {
                case "fetchTuning":
                    int number = Fetches.Count;
                    Fetches.Add(null);
                    string[] levels = ((List<object>)at(1))?.Cast<string>().ToArray();
                    Heat.FetchTuning(current => Fetches[number] = current, levels);
                    return Json.Number(number);
                case "fetched": return Json.Scalar(Fetches[whole(1)]);
                case "knob": return Json.Scalar(Knob((string)at(1), at(2), (string)at(3)));
                case "wholeKnob": return Json.Number(Heat.Knob((string)at(1), whole(2)));
                case "recordFight":
                    Heat.RecordFight((string)at(1), (bool)at(2), (float)(double)at(3), (float)(double)at(4));
                    return null;
                case "difficulty": return Json.Number(Heat.Difficulty(whole(1)));
                case "experience": return Json.Number(Heat.Experience(whole(1), (double)at(2)));
                case "levelUpPoints": return Json.Number(Heat.LevelUpPoints(whole(1)));
                case "statCap": return Json.Number(Heat.StatCap((string)at(1), whole(2)));
                case "setPlayerId": Heat.Client.SetPlayerId((string)at(1)); return null;
                case "setTag": Heat.Client.SetTag((string)at(1), (string)at(2)); return null;
                case "setEnabled": Heat.Client.SetEnabled((bool)at(1)); return null;
                case "start": Heat.Client.Log(new HeatEvent("start").Level((string)at(1))); return null;
                default: throw new ArgumentException("no such call: " + call[0]);
            }
        }

        static object Knob(string name, object fallback, string level)
        {
            if (fallback is double) return Heat.Knob(name, (double)fallback, level);
            if (fallback is bool) return Heat.Knob(name, (bool)fallback, level);
            return Heat.Knob(name, (string)fallback, level);
        }
    }
}
