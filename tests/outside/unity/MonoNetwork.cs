using System.IO;
using System.Net;
using System.Text;
using System.Threading.Tasks;

namespace Playheat
{
    /// <summary>Stands in for UnityWebRequest.</summary>
    sealed class MonoNetwork : INetwork
    {
        public static Reply PostNow(string url, string body) => Send(Request("POST", url, null, null), body);

        public IRequest Post(string url, string authorization, string body)
        {
            return new Call(Request("POST", url, "Authorization", authorization), body);
        }

        public IRequest Get(string url, string etag) => new Call(Request("GET", url, "If-None-Match", etag), null);

        static HttpWebRequest Request(string method, string url, string header, string value)
        {
            HttpWebRequest request = WebRequest.CreateHttp(url);
            request.Method = method;
            request.Proxy = null;
            request.AllowAutoRedirect = request.KeepAlive = request.ServicePoint.Expect100Continue = false;
            request.ServicePoint.ConnectionLimit = 8;
            request.Timeout = 30000;
            if (value != null) request.Headers[header] = value;
            return request;
        }

        static Reply Send(HttpWebRequest request, string body)
        {
            try
            {
                if (body != null)
                {
                    byte[] bytes = Encoding.UTF8.GetBytes(body);
                    using (Stream stream = request.GetRequestStream()) stream.Write(bytes, 0, bytes.Length);
                }
                return Read(request.GetResponse());
            }
            catch (WebException failure)
            {
                return failure.Response == null ? new Reply(0, failure.Message) : Read(failure.Response);
            }
        }

        static Reply Read(WebResponse response)
        {
            using (response)
            using (var reader = new StreamReader(response.GetResponseStream()))
            {
                int status = (int)((HttpWebResponse)response).StatusCode;
                return new Reply(status, reader.ReadToEnd(), response.Headers["Retry-After"], response.Headers["ETag"]);
            }
        }

        sealed class Call : IRequest
        {
            readonly HttpWebRequest request;
            readonly Task<Reply> reply;

            public Call(HttpWebRequest request, string body)
            {
                this.request = request;
                reply = Task.Run(() => Send(request, body));
            }

            public Reply Poll() => reply.IsCompleted ? reply.Result : null;

            public void Dispose() => request.Abort();
        }
    }
}
