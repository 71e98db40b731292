//! What became of the rows read.

use playheat_schema::{Code, Problem, ledger::Verdict, reading::Reading};

use super::SourceFile;

const EXAMPLES_SHOWN: usize = 5;

/// `stored + duplicates + rejected` is all of them.
#[derive(Debug, Default)]
pub struct Tally {
    pub stored: u64,
    pub duplicates: u64,
    pub repaired: u64,
    pub rejected: u64,
    /// The first few rejects, and the first repair of each kind, with their files and lines.
    pub examples: Vec<String>,
    pub reading: Reading,
    repairs_shown: Vec<Code>,
}

impl Tally {
    pub(super) fn reject(&mut self, file: &SourceFile, line: u64, problem: &Problem) {
        self.rejected += 1;
        if self.rejected <= EXAMPLES_SHOWN as u64 {
            self.examples.push(format!("{}, line {line}: rejected: {problem}", file.path.display()));
        }
    }

    pub(super) fn judge(&mut self, file: &SourceFile, line: u64, verdict: Verdict, repairs: &[Problem]) {
        match verdict.problem() {
            Some(problem) => self.reject(file, line, &problem),
            None if verdict == Verdict::Duplicate => self.duplicates += 1,
            None => {
                self.stored += 1;
                self.repaired += u64::from(!repairs.is_empty());
                for repair in repairs {
                    if !self.repairs_shown.contains(&repair.code) {
                        self.repairs_shown.push(repair.code);
                        self.examples.push(format!("{}, line {line}: repaired: {repair}", file.path.display()));
                    }
                }
            }
        }
    }
}
