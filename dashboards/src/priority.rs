//! Letting ingest go first.

/// Lowers the priority of this thread, and of those that it starts. Only Linux has priorities for single threads.
pub fn lower_thread() {
    #[cfg(target_os = "linux")]
    let _ = rustix::process::setpriority_process(None, LOWEST);
}

/// Makes this process the last to get the processor, and the first to be killed for memory.
pub fn lower_process() {
    #[cfg(unix)]
    let _ = rustix::process::setpriority_process(None, LOWEST);
    #[cfg(target_os = "linux")]
    let _ = std::fs::write("/proc/self/oom_score_adj", "1000");
}

#[cfg(unix)]
const LOWEST: i32 = 19;
