using System;
using System.Text;
using UnityEngine.Networking;

namespace Playheat
{
    sealed class WebNetwork : INetwork
    {
        // UnityWebRequest.Post would encode the body as a form.
        public IRequest Post(string url, string authorization, string body)
        {
            return Begin(new UnityWebRequest(url, UnityWebRequest.kHttpVerbPOST), request =>
            {
                request.uploadHandler = new UploadHandlerRaw(Encoding.UTF8.GetBytes(body));
                request.SetRequestHeader("Content-Type", "application/json");
                request.SetRequestHeader("Authorization", authorization);
                request.timeout = 30;
            });
        }

        public IRequest Get(string url, string etag)
        {
            return Begin(new UnityWebRequest(url, UnityWebRequest.kHttpVerbGET), request =>
            {
                if (etag != null) request.SetRequestHeader("If-None-Match", etag);
                // Shorter than a batch's, since a loading screen may be waiting.
                request.timeout = 10;
            });
        }

        static IRequest Begin(UnityWebRequest request, Action<UnityWebRequest> prepare)
        {
            try
            {
                prepare(request);
                request.downloadHandler = new DownloadHandlerBuffer();
                request.redirectLimit = 0;
                request.SendWebRequest();
                return new Call(request);
            }
            catch
            {
                request.Dispose();
                throw;
            }
        }

        sealed class Call : IRequest
        {
            readonly UnityWebRequest request;

            public Call(UnityWebRequest request)
            {
                this.request = request;
            }

            public Reply Poll()
            {
                if (!request.isDone) return null;
                // It has no body to lose, so it counts even if Unity takes it for a refused redirect.
                if (request.responseCode == 304) return new Reply(304, "");
                if (request.result == UnityWebRequest.Result.ConnectionError) return new Reply(0, request.error);
                string retryAfter = request.GetResponseHeader("Retry-After"), etag = request.GetResponseHeader("ETag");
                return new Reply((int)request.responseCode, request.downloadHandler.text, retryAfter, etag);
            }

            public void Dispose()
            {
                if (!request.isDone) request.Abort();
                request.Dispose();
            }
        }
    }
}
