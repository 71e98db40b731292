using System.Collections.Generic;
using System.Linq;

namespace Playheat
{
    /// <summary>A reply, and what is needed to ask whether it is still current.</summary>
    sealed class TuningCopy
    {
        public readonly Tuning Tuning;
        public readonly string Levels;
        public readonly string ETag;

        readonly string body;

        TuningCopy(Tuning tuning, string body, string levels, string etag)
        {
            Tuning = tuning;
            this.body = body;
            Levels = levels;
            // One that cannot go in a header would fail every later fetch.
            ETag = !string.IsNullOrEmpty(etag) && etag.All(c => c > ' ' && c <= '~') ? etag : null;
        }

        /// <summary>Null if the body is not a tuning.</summary>
        public static TuningCopy Of(string body, string levels, string etag)
        {
            Tuning tuning = Tuning.Read(body);
            return tuning == null ? null : new TuningCopy(tuning, body, levels, etag);
        }

        /// <summary>Null if the text is damaged, or was kept for another player.</summary>
        public static TuningCopy Restore(string text, string player)
        {
            object kept = JsonReader.Read(text);
            if (Text(kept, "player") != player) return null;
            return Of(Text(kept, "body"), Text(kept, "levels"), Text(kept, "etag"));
        }

        public string Keep(string player)
        {
            return Json.Object(new Dictionary<string, string>
            {
                ["player"] = Json.Text(player),
                ["levels"] = Json.Text(Levels),
                ["etag"] = Json.Text(ETag),
                ["body"] = Json.Text(body),
            });
        }

        static string Text(object kept, string name) => JsonReader.Member(kept, name) as string;
    }
}
