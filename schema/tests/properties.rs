use std::collections::BTreeSet;

use playheat_schema::{
    Settings, json,
    ledger::SeqSet,
    read::{
        names,
        numbers::{self, Number, Separators},
    },
    settings::Decimal,
    time::{self, DateOrder},
};
use proptest::{prelude::*, test_runner::RngSeed};
use serde_json::Value;

fn any_json() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::Null),
        any::<bool>().prop_map(Value::from),
        any::<i64>().prop_map(Value::from),
        "[^\0]{0,12}".prop_map(Value::from)
    ];
    leaf.prop_recursive(4, 32, 5, |inner| {
        let objects = prop::collection::btree_map("\\PC{0,5}", inner.clone(), 0..5).prop_map(Value::from_iter);
        prop_oneof![prop::collection::vec(inner, 0..5).prop_map(Value::from), objects]
    })
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn json_reads_as_serde_json_does(value in any_json()) {
        let lines = format!("{value:#}");
        let spaced = lines.lines().map(|line| line.trim_start().to_owned() + if line.ends_with(',') { " " } else { "" }).collect();
        for text in [value.to_string(), lines, spaced] {
            prop_assert_eq!(json::parse(&text, 32).unwrap().to_json(), value.to_string());
        }
    }

    #[test]
    fn json_that_is_cut_off_is_never_read_as_whole(value in any_json(), share in 0.0..1.0) {
        let text = format!("[{value}]");
        prop_assert!(json::parse(&text[..text.floor_char_boundary((text.len() as f64 * share) as usize)], 32).is_err());
    }

    #[test]
    fn a_seq_set_is_a_set_in_the_fewest_ranges(seqs in prop::collection::vec(0..60_i64, 0..80)) {
        let (mut ranges, mut plain) = (SeqSet::default(), BTreeSet::new());
        for seq in seqs {
            prop_assert_eq!(ranges.insert(seq), plain.insert(seq));
        }
        prop_assert!((0..60).all(|seq| ranges.contains(seq) == plain.contains(&seq)));
        prop_assert!(ranges.ranges().windows(2).all(|pair| pair[0].1 < pair[1].0));
    }

    #[test]
    fn every_spelling_of_a_time_is_that_time(seconds in 200_000_000..4_000_000_000_i64) {
        let (micros, date) = (seconds * time::SECOND, chrono::DateTime::from_timestamp(seconds, 0).unwrap());
        for per_second in [1.0, 1e3, 1e6] {
            prop_assert_eq!(time::from_number(seconds as f64 * per_second, None), Ok(micros));
        }
        for form in ["%+", "%F %T", "%Y.%m.%d-%H.%M.%S", "%Y/%m/%d %T UTC", "%d/%m/%Y %T", "%-d.%-m.%Y %-I:%M:%S %p", "%d %b %Y %T %z"] {
            prop_assert_eq!(time::from_text(&date.format(form).to_string(), Some(DateOrder::Dmy)), Ok(micros), "{}", form);
        }
    }

    #[test]
    fn a_time_in_any_zone_is_that_time(seconds in 200_000_000..4_000_000_000_i64) {
        for (minutes_east, form) in [
            (-420, "%Y/%m/%d %-I:%M:%S %p MST"),
            (330, "%Y/%m/%d %-I:%M:%S %p GMT+5:30"),
            (-180, "%Y/%m/%d %-I:%M:%S\u{202f}%P GMT-3"),
            (120, "%d.%m.%Y %T EET"),
            (-420, "%a %b %d %Y %T GMT-0700 (Mountain Standard Time)"),
            (60, "%B %-d, %Y at %-I:%M:%S %p UTC+1"),
            (-300, "%F %T-05"),
        ] {
            let local = chrono::DateTime::from_timestamp(seconds + 60 * minutes_east, 0).unwrap().format(form).to_string();
            for text in [local.replace("PM", "p. m.").replace("AM", "a. m."), local] {
                prop_assert_eq!(time::from_text(&text, Some(DateOrder::Dmy)), Ok(seconds * time::SECOND), "{}", text);
            }
        }
    }

    #[test]
    fn a_vector_as_any_language_prints_it_is_that_vector(x in -1e5..1e5_f64, y in -1e-3..1e3_f64) {
        for form in [
            "(@, #)", "@,#", "@ #", "@|#", "[@; #]", "<@, #>", "X=@ Y=#", "(X=@,Y=#)", "{X:@ Y:#}", "{'y': #, 'x': @}",
            "{\"x\":@,\"y\":#}", "Vector2(@,#)", "<Vector2(@, #)>", "Vec2 { x: @, y: # }", "Point[x=@,y=#]", "{x = @, y = #}",
            "new Vector2(@f, #f)", "(np.float64(@), np.float64(#))", "array([@, #], dtype=float32)", "glm::vec2(@, #)",
        ] {
            let mut texts = vec![form.replace('@', &format!("{x:.4}")).replace('#', &format!("{y:.4}"))];
            texts.extend(["(@, #)", "X=@ Y=#"].contains(&form).then(|| texts[0].replace('.', ",")));
            for text in texts {
                let printed = json::Value::Text(text.as_str().into());
                let parts = numbers::components(&printed).unwrap_or_default();
                let parts: Vec<String> = parts.iter().map(|part| part.as_str().unwrap().replace(',', ".")).collect();
                prop_assert_eq!(parts, [format!("{x:.4}"), format!("{y:.4}")], "{}", text);
            }
        }
    }

    #[test]
    fn no_text_makes_a_reader_panic(text in "[0-9a-zA-Z:+(){}',.=/ é午後-]{0,30}") {
        let _ = (time::from_text(&format!("2025/02/19 {text}"), None), numbers::components(&json::Value::Text(text.as_str().into())));
        let letters: String = text.chars().filter(|letter| letter.is_alphanumeric()).collect();
        prop_assert_eq!(names::words(&text).concat(), letters.to_lowercase());
    }

    #[test]
    fn a_number_in_either_locale_is_that_number(thousands in 0..999_u32, units in 0..999_u32, fraction in "[0-9]{1,5}") {
        let expected: f64 = format!("-{thousands}{units:03}.{fraction}").parse().unwrap();
        let (grouped, plain) = (format!("-{thousands},{units:03}.{fraction}"), format!("-{}.{fraction}", 1_000 * thousands + units));
        for text in [grouped, plain] {
            let swapped: String = text.chars().map(|c| match c { '.' => ',', ',' => '.', _ => c }).collect();
            prop_assert_eq!(numbers::read(&text, Separators::Known(Decimal::Point)), Number::Plain(expected));
            prop_assert_eq!(numbers::read(&swapped, Separators::Ungrouped), Number::WithDecimalComma(expected));
        }
    }
}

#[test]
fn a_levels_settings_come_from_its_name_then_patterns_then_defaults() {
    let text =
        "maps.blob = 1\nlevels.'boss-*'.blob = 2\nlevels.boss-2.blob = 3\nlevels.'10..2000' = { every = 10, blob = 4 }";
    let settings = Settings::parse(text).unwrap();
    assert_eq!(
        ["1", "boss-1", "boss-2", "30", "31", "2010"].map(|level| settings.level(level).blob.unwrap()),
        [1.0, 2.0, 3.0, 4.0, 1.0, 1.0]
    );
}

#[test]
fn bad_settings_name_their_cause() {
    for (text, says) in [
        ("presett = 'waves'", "did you mean `preset`"),
        ("input.fields = { levle = 'a' }", "did you mean `level`"),
        ("targets.win_rate = [60, 80]", "between 0 and 1"),
        ("thresholds.resource_lowest = 1.3", "must not be above"),
        ("pacing.seconds = [60, 30]", "[low, high]"),
        ("gone_after = 'soon'", "length of time"),
        ("game = \u{201c}a\u{201d}", "curly quotes"),
        ("maps.bounds = { left = 0, right = 0, top = 1, bottom = 0 }", "`left` to differ"),
    ] {
        let said = Settings::parse(text).unwrap_err().to_string();
        assert!(said.contains(says), "{said}");
    }
}
