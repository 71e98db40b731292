using System;
using System.Collections.Generic;
using System.Linq;

namespace Playheat
{
    /// <summary>Fetches the tuning, and keeps the last good copy. Requests begin and end only in Tick and Close.</summary>
    sealed class Tuner
    {
        const string File = "tuning";

        // Oldest first.
        readonly List<Fetch> fetches = new List<Fetch>();
        readonly Queue<Action> callbacks = new Queue<Action>();
        readonly Service service;
        readonly Disk disk;
        TuningCopy copy;
        string error;

        public Tuner(Service service, Disk disk, string player)
        {
            this.service = service;
            this.disk = disk;
            copy = TuningCopy.Restore(disk.ReadNow(File), player);
        }

        public Tuning Tuning => copy?.Tuning ?? Tuning.None;

        public string TakeError()
        {
            string taken = error;
            error = null;
            return taken;
        }

        /// <summary>Null if no fetch has ended since the last was taken.</summary>
        public Action TakeCallback() => callbacks.Count > 0 ? callbacks.Dequeue() : null;

        public void Ask(string[] levels, Action<bool> done)
        {
            string[] names = levels?.Where(name => name != null).ToArray() ?? new string[0];
            fetches.Add(new Fetch { Names = names, Done = done });
        }

        public void Abandon()
        {
            foreach (Fetch fetch in fetches) fetch.Result = false;
        }

        /// <summary>Arms belong to a player, so the next one starts with nothing.</summary>
        public void Forget()
        {
            Abandon();
            copy = null;
            disk.Do(store => store.Delete(File));
        }

        public void Tick(string player)
        {
            for (int at = 0; at < fetches.Count; at++)
            {
                Fetch fetch = fetches[at];
                try
                {
                    fetch.Result = fetch.Result ?? Advance(fetch, player);
                }
                catch (Exception failure)
                {
                    fetch.Result = Fail(failure.Message);
                }
                // The older ones are overtaken, and a current tuning is in force for them too.
                for (int older = 0; fetch.Result == true && older < at; older++)
                {
                    fetches[older].Result = fetches[older].Result ?? true;
                }
            }
            EndFinished();
        }

        public void Close()
        {
            Abandon();
            EndFinished();
            callbacks.Clear();
        }

        bool? Advance(Fetch fetch, string player)
        {
            if (fetch.Request == null) Begin(fetch, player);
            Reply reply = fetch.Request.Poll();
            if (reply == null) return null;

            TuningCopy current = null;
            if (reply.Status == 200) current = TuningCopy.Of(reply.Body, fetch.Levels, reply.ETag);
            else if (reply.Status == 304 && fetch.Held?.ETag != null) current = fetch.Held;
            if (current == null) return Fail(reply.Reason);
            if (current != copy) disk.Do(store => store.Write(File, current.Keep(player)));
            copy = current;
            return true;
        }

        void Begin(Fetch fetch, string player)
        {
            fetch.Levels = string.Join(",", fetch.Names.Select(Uri.EscapeDataString));
            // An ETag vouches only for the levels that it came with.
            fetch.Held = copy?.Levels == fetch.Levels ? copy : null;
            string query = "&player=" + Uri.EscapeDataString(player);
            if (fetch.Levels != "") query += "&levels=" + fetch.Levels;
            fetch.Request = service.Network.Get(service.UrlWithKey("tuning") + query, fetch.Held?.ETag);
        }

        bool Fail(string reason)
        {
            error = "cannot fetch the tuning: " + reason;
            return false;
        }

        void EndFinished()
        {
            for (int at = 0; at < fetches.Count; at++)
            {
                if (fetches[at].Result == null) continue;
                Fetch fetch = fetches[at];
                fetches.RemoveAt(at--);
                fetch.Request?.Dispose();
                if (fetch.Done != null) callbacks.Enqueue(fetch.Report);
            }
        }

        sealed class Fetch
        {
            public string[] Names;
            public Action<bool> Done;
            public string Levels;
            public TuningCopy Held;
            public IRequest Request;
            public bool? Result;

            public void Report() => Done(Result == true);
        }
    }
}
