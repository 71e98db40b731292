using System;

namespace Playheat
{
    /// <summary>Where playheat is, and how to reach it.</summary>
    sealed class Service
    {
        const string EventsRoute = "/v1/events";

        public readonly INetwork Network;

        readonly string root;
        readonly string key;

        public Service(string url, string key, INetwork network)
        {
            root = (url ?? "").Trim().TrimEnd('/');
            if (root.EndsWith(EventsRoute, StringComparison.Ordinal)) root = root.Remove(root.Length - EventsRoute.Length);
            this.key = (key ?? "").Trim();
            Network = network;
        }

        public string Authorization => "Bearer " + key;

        public string Url(string route) => root + "/v1/" + route;

        public string UrlWithKey(string route) => Url(route) + "?key=" + Uri.EscapeDataString(key);
    }
}
