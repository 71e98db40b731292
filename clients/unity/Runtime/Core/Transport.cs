using System;

namespace Playheat
{
    /// <summary>Begins requests without waiting for them. Each must time out by itself and follow no redirect.</summary>
    interface INetwork
    {
        IRequest Post(string url, string authorization, string body);

        /// <summary>Sends the ETag, if there is one, as If-None-Match.</summary>
        IRequest Get(string url, string etag);
    }

    /// <summary>Disposing of a request abandons it.</summary>
    interface IRequest : IDisposable
    {
        /// <summary>Null while it is under way.</summary>
        Reply Poll();
    }

    sealed class Reply
    {
        /// <summary>0 if nothing answered, and the body then says why.</summary>
        public readonly int Status;
        public readonly string Body;
        public readonly string RetryAfter;
        public readonly string ETag;

        public Reply(int status, string body, string retryAfter = null, string etag = null)
        {
            Status = status;
            Body = body;
            RetryAfter = retryAfter;
            ETag = etag;
        }

        /// <summary>What to tell the developer, if this is not the answer that was hoped for.</summary>
        public string Reason
        {
            get
            {
                if (Status == 0) return Body;
                string detail = JsonReader.Member(JsonReader.Read(Body), "detail") as string;
                return "HTTP " + Json.Number(Status) + ": " + (detail ?? "not an answer from playheat");
            }
        }
    }
}
