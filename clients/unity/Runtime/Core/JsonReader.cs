using System;
using System.Collections.Generic;
using System.Globalization;
using System.Text;

namespace Playheat
{
    /// <summary>Enough JSON for the service's replies. Every number is read as a double.</summary>
    sealed class JsonReader
    {
        const int DeepestNesting = 16;

        readonly string text;
        int at;

        JsonReader(string text)
        {
            this.text = text;
        }

        /// <summary>Null if the text is not JSON.</summary>
        public static object Read(string text)
        {
            if (string.IsNullOrEmpty(text)) return null;
            try
            {
                var reader = new JsonReader(text);
                object json = reader.Value(0);
                return string.IsNullOrWhiteSpace(text.Substring(reader.at)) ? json : null;
            }
            catch (FormatException)
            {
                return null;
            }
        }

        public static object Member(object json, string name)
        {
            object value = null;
            (json as Dictionary<string, object>)?.TryGetValue(name, out value);
            return value;
        }

        object Value(int depth)
        {
            Shape.Require(depth < DeepestNesting);
            if (Take('"')) return RestOfText();
            if (Take('[')) return RestOfArray(depth);
            if (Take('{')) return RestOfObject(depth);
            int start = at;
            while (at < text.Length && (char.IsLetterOrDigit(text[at]) || "+-.".IndexOf(text[at]) >= 0)) at++;
            return Word(text.Substring(start, at - start));
        }

        static object Word(string word)
        {
            if (word == "null") return null;
            if (word == "true" || word == "false") return word == "true";
            double number;
            bool parsed = double.TryParse(word, NumberStyles.Float, CultureInfo.InvariantCulture, out number);
            Shape.Require(parsed && Json.IsFinite(number));
            return number;
        }

        List<object> RestOfArray(int depth)
        {
            var items = new List<object>();
            while (!Take(']'))
            {
                Shape.Require(items.Count == 0 || Take(','));
                items.Add(Value(depth + 1));
            }
            return items;
        }

        Dictionary<string, object> RestOfObject(int depth)
        {
            var members = new Dictionary<string, object>();
            while (!Take('}'))
            {
                Shape.Require((members.Count == 0 || Take(',')) && Take('"'));
                string name = RestOfText();
                Shape.Require(Take(':'));
                members[name] = Value(depth + 1);
            }
            return members;
        }

        string RestOfText()
        {
            var read = new StringBuilder();
            for (char c = Next(); c != '"'; c = Next()) read.Append(c == '\\' ? Escaped() : c);
            return read.ToString();
        }

        char Escaped()
        {
            char c = Next();
            if (c != 'u') return "\"\\/\b\f\n\r\t"[Find("\"\\/bfnrt", c)];
            int code = 0;
            for (int digit = 0; digit < 4; digit++)
            {
                code = code * 16 + Find("0123456789abcdef", char.ToLowerInvariant(Next()));
            }
            return (char)code;
        }

        char Next()
        {
            Shape.Require(at < text.Length);
            return text[at++];
        }

        bool Take(char wanted)
        {
            while (at < text.Length && char.IsWhiteSpace(text[at])) at++;
            if (at == text.Length || text[at] != wanted) return false;
            at++;
            return true;
        }

        static int Find(string allowed, char c)
        {
            int index = allowed.IndexOf(c);
            Shape.Require(index >= 0);
            return index;
        }
    }
}
