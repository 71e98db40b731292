using System;
using System.Collections.Generic;
using System.Diagnostics;
using System.Text;
using System.Threading;

namespace Playheat
{
    /// <summary>Numbers events and gathers them into batches. Calls to Tick drive it, so it needs no thread.</summary>
    sealed class Client
    {
        const string PlayerFile = "player";

        // Games log from worker threads too.
        readonly object gate = new object();
        readonly Stopwatch stopwatch = Stopwatch.StartNew();
        readonly Dictionary<string, string> tags = new Dictionary<string, string>();
        readonly StringBuilder pending = new StringBuilder();
        readonly HeatOptions options;
        readonly Disk disk;
        readonly Outbox outbox;
        readonly Sender sender;
        readonly Tuner tuner;
        readonly Fights fights = new Fights();
        string player;
        string session = NewId();
        bool playerSaved;
        bool enabled;
        long nextSeq;
        int pendingEvents;
        double batchDue;
        double sampleDue;

        public Client(Service service, HeatOptions options, Disk disk)
        {
            this.options = options;
            this.disk = disk;
            outbox = new Outbox(disk, options.QueueBytes);
            sender = new Sender(service, outbox);
            player = disk.ReadNow(PlayerFile);
            playerSaved = !string.IsNullOrEmpty(player);
            if (!playerSaved) player = NewId();
            tuner = new Tuner(service, disk, player);
            if (options.Editor == true) SetTag("editor", "true");
            // Starting off deletes nothing: the game may not have read the player's earlier consent yet.
            if (options.Enabled) SetEnabled(true);
        }

        public string PlayerId
        {
            get { lock (gate) return player; }
        }

        public HeatStatus Status
        {
            get
            {
                lock (gate)
                {
                    sender.LastError = disk.TakeError() ?? tuner.TakeError() ?? sender.LastError;
                    int unsent = outbox.Events + pendingEvents;
                    return new HeatStatus { Unsent = unsent, Dropped = outbox.Dropped, LastError = sender.LastError };
                }
            }
        }

        public Tuning Tuning
        {
            get { lock (gate) return tuner.Tuning; }
        }

        public bool AllSent
        {
            get { lock (gate) return !outbox.Loading && outbox.Batches.Count == 0 && pendingEvents == 0; }
        }

        double Clock => stopwatch.Elapsed.TotalSeconds;

        static long Now => DateTimeOffset.UtcNow.ToUnixTimeMilliseconds();

        public void Log(HeatEvent happened)
        {
            lock (gate)
            {
                if (!enabled || happened == null) return;
                string line = happened.ToJson(nextSeq, Now);
                nextSeq++;
                if (pendingEvents == 0)
                {
                    pending.Append(Envelope()).Append('\n');
                    batchDue = Clock + options.BatchDelay.TotalSeconds;
                }
                pending.Append(line).Append('\n');
                if (++pendingEvents >= options.BatchEvents) Seal();
            }
        }

        public void Position(float x, float y, float? z)
        {
            lock (gate)
            {
                if (!enabled || Clock < sampleDue) return;
                sampleDue = Clock + options.SampleEvery.TotalSeconds;
                Log(new HeatEvent("position").At(x, y, z));
            }
        }

        public void SetTag(string name, string value)
        {
            lock (gate)
            {
                if (name == null) return;
                string old, json = Json.Text(value);
                tags.TryGetValue(name, out old);
                // A game that sets the same tag every frame must not make a batch of every event.
                if (json == old) return;
                Seal();
                if (json == null) tags.Remove(name);
                else tags[name] = json;
            }
        }

        public void SetPlayerId(string id)
        {
            lock (gate)
            {
                if (string.IsNullOrEmpty(id) || id == player) return;
                NewSession();
                player = id;
                playerSaved = false;
                SavePlayer();
                tuner.Forget();
                fights.Clear();
            }
        }

        public void ResetPlayerId() => SetPlayerId(NewId());

        public void NewSession()
        {
            lock (gate)
            {
                Seal();
                session = NewId();
                nextSeq = 0;
            }
        }

        public void SetEnabled(bool on)
        {
            lock (gate)
            {
                enabled = on;
                if (on)
                {
                    outbox.Open();
                    SavePlayer();
                    return;
                }
                pending.Clear();
                pendingEvents = 0;
                outbox.Clear();
                tuner.Abandon();
            }
        }

        public void FetchTuning(string[] levels, Action<bool> done)
        {
            lock (gate)
            {
                tuner.Ask(levels, done);
                if (!enabled) tuner.Abandon();
            }
        }

        public void RecordFight(string level, bool won, double seconds, double healthLeft)
        {
            lock (gate) fights.Add(level, won, seconds, healthLeft);
        }

        public double Difficulty(int wave)
        {
            lock (gate) return tuner.Tuning.Difficulty.Multiplier(fights, wave);
        }

        public void Flush()
        {
            lock (gate)
            {
                Seal();
                sender.Hurry();
            }
        }

        /// <summary>Requests are begun and ended only here and in Close, since Unity's belong to its main thread.</summary>
        public void Tick()
        {
            Deliver();
            lock (gate)
            {
                Tuning before = tuner.Tuning;
                tuner.Tick(player);
                if (tuner.Tuning != before) Seal();
            }
            // Outside the lock, and one at a time, since the game's code may wait or throw.
            for (Action callback; (callback = NextCallback()) != null;) callback();
        }

        /// <summary>For a game that goes into the background, where it may be ended without notice.</summary>
        public void Suspend()
        {
            Flush();
            disk.Finish();
        }

        /// <summary>For a page that is hidden or closing, and so gets no more frames.</summary>
        public void Beacon(Func<string, string, bool> send)
        {
            lock (gate)
            {
                Seal();
                sender.Beacon(send, Clock, Now);
            }
        }

        public void EndSession()
        {
            lock (gate)
            {
                if (nextSeq > 0) Log(new HeatEvent("session_end"));
                NewSession();
            }
        }

        /// <summary>Ends the session and sends what is left, for at most QuitWait.</summary>
        public void Close()
        {
            EndSession();
            Flush();
            double deadline = Clock + options.QuitWait.TotalSeconds;
            while (enabled && !AllSent && Clock < deadline)
            {
                Deliver();
                if (sender.NextTry > deadline) break;
                Thread.Sleep(1);
            }
            lock (gate)
            {
                Seal();
                enabled = false;
                sender.Abandon();
                tuner.Close();
            }
            disk.Finish();
        }

        static string NewId() => Guid.NewGuid().ToString();

        void Deliver()
        {
            lock (gate)
            {
                if (!enabled)
                {
                    sender.Abandon();
                    return;
                }
                outbox.TakeUpEarlier();
                if (Clock >= batchDue) Seal();
                if (!outbox.Loading) sender.Tick(Clock, Now);
            }
        }

        Action NextCallback()
        {
            lock (gate) return tuner.TakeCallback();
        }

        string Envelope()
        {
            var labels = new Dictionary<string, string>();
            foreach (var tag in tuner.Tuning.Tags) labels[tag.Key] = Json.Text(tag.Value);
            foreach (var tag in tags) labels[tag.Key] = tag.Value;
            return Json.Object(new Dictionary<string, string>
            {
                ["session"] = Json.Text(session),
                ["player"] = Json.Text(player),
                ["build"] = Json.Text(options.Build),
                ["platform"] = Json.Text(options.Platform),
                ["tags"] = Json.Object(labels),
            });
        }

        void Seal()
        {
            if (pendingEvents == 0) return;
            outbox.Push(pending.ToString(), Now);
            pending.Clear();
            pendingEvents = 0;
        }

        void SavePlayer()
        {
            if (!enabled || playerSaved) return;
            string id = player;
            disk.Do(store => store.Write(PlayerFile, id));
            playerSaved = true;
        }
    }
}
