//! `[input] jq`: a user's program, run on each record within limits.

use std::{
    cell::Cell,
    panic::{self, AssertUnwindSafe},
    time::{Duration, Instant},
};

use jaq_core::{
    Compiler, Ctx, DataT, Filter, Lut, Vars,
    data::HasLut,
    load::{self, Arena, File, Loader},
};
use jaq_json::Val;
use playheat_schema::{Code, Problem, json::Value, problem::excerpt, settings::Input};

use super::{Error, Fault, MAX_DEPTH};

/// For one record. Each of its values adds to the first two, so that a large document gets more.
const MOST_STEPS: u64 = 5_000_000;
const MOST_ROWS: u64 = 100_000;
const STEPS_PER_VALUE: u64 = 2_000;
const ROWS_PER_VALUE: u64 = 10;
/// Steps differ in cost, so time and memory are limited too.
const MOST_SECONDS: u64 = 10;
const VALUES_PER_SECOND: u64 = 10_000;
const MOST_BYTES: usize = 512 << 20;
const BYTES_PER_VALUE: usize = 4 << 10;
const MEASURED_EVERY: Duration = Duration::from_millis(20);
/// It is touched only as it is used. What the program leaves is for dropping the deepest value that it could build.
const STACK_BYTES: usize = 1 << 30;
const MOST_STACK_USED: usize = 64 << 20;

/// jaq's own `range` takes no steps, so nothing could stop it.
const COUNTED_RANGE: &str = "def range($from; $to; $by): uncounted_range($from; $to; $by) | .;";

pub struct Program(Filter<Limited>);

#[derive(Debug, thiserror::Error)]
pub enum Stop {
    #[error("the jq program does not end on this record; look for a `repeat`, `until`, `while` or `range` with no end")]
    Endless,
    #[error("the jq program calls itself without end on this record")]
    TooDeep,
    #[error("the jq program gives over {0} rows for this one record; look for a `repeat` or `range` with no end")]
    TooManyRows(u64),
    #[error("the jq program takes over {0} MB for this one record; look for a value that grows without end")]
    TooLarge(usize),
}

/// Runs `read` on a stack that programs cannot overflow.
pub fn with_room<T>(read: impl FnOnce() -> T) -> T {
    stacker::grow(STACK_BYTES, read)
}

impl Program {
    pub fn of(input: &Input) -> Result<Option<Self>, Error> {
        let compiled = input.jq.as_deref().map(Self::compile).transpose();
        compiled.map_err(|why| Fault::new(why).in_file("[input] jq".as_ref()))
    }

    fn compile(code: &str) -> Result<Self, String> {
        let range = load::parse(COUNTED_RANGE, |parser| parser.defs()).expect("it is jq");
        let definitions = range.into_iter().chain(jaq_core::defs()).chain(jaq_std::defs()).chain(jaq_json::defs());
        // The environment holds the database's password.
        let natives = jaq_core::funs().chain(jaq_std::funs()).chain(jaq_json::funs()).filter(|fun| fun.0 != "env");
        let natives =
            natives.map(|(name, takes, run)| (if name == "range" { "uncounted_range" } else { name }, takes, run));
        let arena = Arena::default();
        let modules = Loader::new(definitions).load(&arena, File { code, path: () });
        let modules =
            modules.map_err(|errors| errors.iter().find_map(|(_, error)| explain(error, code)).unwrap_or_default())?;
        let compiled = Compiler::default().with_funs(natives).with_global_vars(["$file"]).compile(modules);
        compiled.map(Self).map_err(|errors| {
            let unknown = errors.iter().flat_map(|(_, unknown)| unknown).next();
            unknown.map(|(name, kind)| format!("there is no {} `{name}`", kind.as_str())).unwrap_or_default()
        })
    }

    /// The program's outputs, or its error, which costs only this record.
    pub fn run(&self, record: &Value<'_>, file: &str) -> Result<Result<Vec<Value<'static>>, Problem>, Stop> {
        let mut values = 0;
        let input = to_jq(record, &mut values);
        let (meter, most_rows) = (Meter::new(values), MOST_ROWS + ROWS_PER_VALUE * values);
        let failed =
            |why: &str| Problem::new(Code::UnreadableRecord, format!("the jq program failed: {}", excerpt(why, 200)));
        let run = || {
            let context = Ctx::new(Run { lut: &self.0.lut, meter: &meter }, Vars::new([Val::from(file.to_owned())]));
            let mut rows = Vec::new();
            for output in self.0.id.run::<Limited>((context, input)) {
                let output = output.map_err(|thrown| match thrown.get_err().map(|error| error.into_val()) {
                    Ok(thrown) => failed(&from_jq(&thrown, 0, &meter).as_ref().map_or_else(String::new, shown)),
                    Err(_) => failed("it halted"),
                })?;
                rows.push(from_jq(&output, 0, &meter).ok_or_else(|| failed("its output is nested too deeply"))?);
                if rows.len() as u64 > most_rows {
                    stop(Stop::TooManyRows(most_rows));
                }
            }
            Ok(rows)
        };
        panic::catch_unwind(AssertUnwindSafe(run))
            .map_err(|panic| *panic.downcast::<Stop>().unwrap_or_else(|other| panic::resume_unwind(other)))
    }
}

fn shown(value: &Value<'_>) -> String {
    value.as_str().map_or_else(|| value.to_json(), str::to_owned)
}

fn explain(error: &load::Error<&str>, code: &str) -> Option<String> {
    let (expected, found) = match error {
        load::Error::Io(errors) => return errors.first().map(|(_, why)| why.clone()),
        load::Error::Lex(errors) => errors.first().map(|(expected, found)| (expected.as_str(), *found))?,
        load::Error::Parse(errors) => errors.first().map(|(expected, found)| (expected.as_str(), *found))?,
    };
    let rest = if found.is_empty() { "" } else { code[load::span(code, found).start..].trim_end() };
    Some(match rest.lines().next() {
        Some(rest) => format!("expected {expected} at `{}`", excerpt(rest, 40)),
        None => format!("expected {expected} at the end"),
    })
}

/// jaq cannot be interrupted, so this unwinds through it. A program's `try` cannot catch that.
fn stop(why: Stop) -> ! {
    panic::resume_unwind(Box::new(why))
}

/// What a program has used for one record.
struct Meter {
    steps_left: Cell<u64>,
    deadline: Instant,
    most_bytes: usize,
    next_measured: Cell<Instant>,
    bytes_at_first: Cell<Option<usize>>,
}

impl Meter {
    fn new(values: u64) -> Self {
        let now = Instant::now();
        Self {
            steps_left: Cell::new(MOST_STEPS + STEPS_PER_VALUE * values),
            deadline: now + Duration::from_secs(MOST_SECONDS + values / VALUES_PER_SECOND),
            most_bytes: MOST_BYTES + BYTES_PER_VALUE * values as usize,
            next_measured: Cell::new(now + MEASURED_EVERY),
            bytes_at_first: Cell::new(None),
        }
    }

    fn step(&self) {
        self.steps_left.set(self.steps_left.get().checked_sub(1).unwrap_or_else(|| stop(Stop::Endless)));
        if stacker::remaining_stack().is_some_and(|left| left < STACK_BYTES - MOST_STACK_USED) {
            stop(Stop::TooDeep);
        }
        let now = Instant::now();
        if now < self.next_measured.get() {
            return;
        }
        self.next_measured.set(now + MEASURED_EVERY);
        let bytes = memory_stats::memory_stats().map_or(0, |memory| memory.physical_mem);
        let at_first = self.bytes_at_first.get().unwrap_or(bytes);
        self.bytes_at_first.set(Some(at_first));
        if bytes > at_first + self.most_bytes {
            stop(Stop::TooLarge(self.most_bytes >> 20));
        }
        if now > self.deadline {
            stop(Stop::Endless);
        }
    }
}

struct Limited;

impl DataT for Limited {
    type V<'a> = Val;
    type Data<'a> = Run<'a>;
}

#[derive(Clone)]
struct Run<'a> {
    lut: &'a Lut<Limited>,
    meter: &'a Meter,
}

impl<'a> HasLut<'a, Limited> for Run<'a> {
    /// jaq asks for this at every step.
    fn lut(&self) -> &'a Lut<Limited> {
        self.meter.step();
        self.lut
    }
}

/// Adds how many values there are to `count`.
fn to_jq(value: &Value<'_>, count: &mut u64) -> Val {
    let text = |text: &str| Val::from(text.to_owned());
    *count += 1;
    match value {
        Value::Null => Val::Null,
        Value::Bool(flag) => Val::Bool(*flag),
        Value::Number(digits) => {
            jaq_json::read::parse_single_num(digits.as_bytes()).map_or_else(|| text(digits), Val::Num)
        }
        Value::Text(letters) => text(letters),
        Value::Array(items) => items.iter().map(|item| to_jq(item, count)).collect(),
        Value::Object(members) => {
            Val::obj(members.iter().map(|(name, value)| (text(name), to_jq(value, count))).collect())
        }
    }
}

/// `None` if it is nested too deeply. Each value is a step, since a small one can hold itself many times over.
fn from_jq(value: &Val, depth: usize, meter: &Meter) -> Option<Value<'static>> {
    meter.step();
    let inner = |value: &Val| (depth < MAX_DEPTH).then(|| from_jq(value, depth + 1, meter)).flatten();
    Some(match value {
        Val::Null => Value::Null,
        Val::Bool(flag) => Value::Bool(*flag),
        Val::Num(number) => Value::Number(number.to_string().into()),
        Val::TStr(bytes) | Val::BStr(bytes) => Value::Text(String::from_utf8_lossy(bytes).into_owned().into()),
        Val::Arr(items) => Value::Array(items.iter().map(inner).collect::<Option<_>>()?),
        Val::Obj(members) => {
            let member = |(name, value)| Some((shown(&inner(name)?).into(), inner(value)?));
            Value::Object(members.iter().map(member).collect::<Option<_>>()?)
        }
    })
}
