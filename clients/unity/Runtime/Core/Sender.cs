using System;
using System.Collections.Generic;
using System.Globalization;

namespace Playheat
{
    /// <summary>Delivers the oldest batch, one attempt at a time, and acts on each answer. Times are seconds.</summary>
    sealed class Sender
    {
        const string Route = "events";
        const double FirstPause = 0.5, LongestPause = 60, Hour = 3600;

        public string LastError;

        readonly Service service;
        readonly Outbox outbox;
        IRequest request;
        Batch sending;
        int failures;
        double askedUntil;
        bool hurried;

        public Sender(Service service, Outbox outbox)
        {
            this.service = service;
            this.outbox = outbox;
        }

        public double NextTry { get; private set; }

        /// <summary>Skips the next pause, unless the service asked for it.</summary>
        public void Hurry() => hurried = true;

        public void Tick(double clock, long now)
        {
            try
            {
                Reply reply = request?.Poll();
                if (reply != null) Settle(reply, clock);
                if (request == null && clock >= (hurried ? askedUntil : NextTry)) Begin(now);
            }
            catch (Exception failure)
            {
                Settle(new Reply(0, failure.Message), clock);
            }
        }

        /// <summary>A beacon gets no answer, so its batch stays queued.</summary>
        public void Beacon(Func<string, string, bool> send, double clock, long now)
        {
            if (clock < askedUntil) return;
            // Browsers allow 64 KiB of beacons at a time.
            int room = 60000;
            foreach (Batch batch in outbox.Batches)
            {
                string body = batch.Beaconed || batch.Text.Length > room ? null : batch.Body(now);
                if (body == null) continue;
                batch.Beaconed = send(service.UrlWithKey(Route), body);
                room -= body.Length;
            }
        }

        public void Abandon()
        {
            IRequest abandoned = request;
            request = null;
            abandoned?.Dispose();
        }

        void Begin(long now)
        {
            hurried = false;
            NextTry = 0;
            if (outbox.Batches.Count == 0) return;
            sending = outbox.Batches[0];
            string body = sending.Body(now);
            if (body == null) Drop("a queued batch is damaged");
            else request = service.Network.Post(service.Url(Route), service.Authorization, body);
        }

        void Settle(Reply reply, double clock)
        {
            Abandon();
            object json = reply.Status == 0 ? null : JsonReader.Read(reply.Body);
            // A hotel's login page answers too, so a status counts only with playheat's own JSON.
            var rejected = JsonReader.Member(json, "rejected") as List<object>;
            bool problem = JsonReader.Member(json, "code") is string;

            if (reply.Status == 200 && rejected != null) Stored(rejected);
            else if (reply.Status == 413 && sending.Events > 1) outbox.Split(sending);
            else if (reply.Status == 413 || (reply.Status == 400 && problem)) Drop(reply.Reason);
            else
            {
                // With a wrong key the events stay queued, for a run with a key that works.
                Pause(reply.Reason, reply.Status == 401 && problem ? Hour : Seconds(reply.RetryAfter), clock);
                return;
            }
            failures = 0;
        }

        void Stored(List<object> rejected)
        {
            outbox.Remove(sending);
            outbox.Dropped += rejected.Count;
            if (rejected.Count > 0) LastError = JsonReader.Member(rejected[0], "message") as string;
        }

        void Drop(string reason)
        {
            outbox.Discard(sending);
            LastError = reason;
        }

        // Doubles with each failure, with jitter so that players do not all come back at once.
        void Pause(string reason, double asked, double clock)
        {
            double jitter = 0.5 + Guid.NewGuid().ToByteArray()[0] / 510.0;
            double pause = Math.Min(FirstPause * (1 << Math.Min(failures++, 10)), LongestPause) * jitter;
            askedUntil = clock + asked;
            NextTry = clock + Math.Max(pause, asked);
            LastError = reason;
        }

        static double Seconds(string retryAfter)
        {
            long seconds;
            long.TryParse(retryAfter?.Trim(), NumberStyles.None, CultureInfo.InvariantCulture, out seconds);
            return Math.Min(seconds, Hour);
        }
    }
}
