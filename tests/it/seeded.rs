//! The fuzz targets' properties, on their seeds and on seeded random input.

use crate::cases;
#[cfg(feature = "git")]
use crate::properties::checkout;
use crate::properties::{
    Choices, batches, binary, encodings, globs, history, matching, merging, parsing, records,
    sandbox, splicing, streaming, syntax,
};
use crate::support::{files_below, project_path};

/// The lean build is for trying mutants, each of which runs all of these.
const ROUNDS: usize = if cfg!(feature = "cli") { 8000 } else { 400 };

fn seeds(target: &str) -> Vec<Vec<u8>> {
    files_below(&project_path(&format!("corpus/fuzz/{target}")))
        .iter()
        .map(|path| std::fs::read(path).unwrap())
        .collect()
}

fn on_random_bytes(target: &str, rounds: usize, check: fn(&[u8])) {
    seeds(target).iter().for_each(|seed| check(seed));
    let (mut random, mut data) = (fastrand::Rng::with_seed(1), [0; 256]);
    for _ in 0..rounds {
        random.fill(&mut data);
        check(&data);
    }
}

#[test]
fn the_matcher_agrees_with_a_naive_one() {
    on_random_bytes("matching", ROUNDS, matching::check);
}

#[test]
fn bytes_outside_the_splices_never_change() {
    on_random_bytes("splices", ROUNDS, splicing::check_splices);
}

#[test]
fn the_diff_turns_old_into_new() {
    on_random_bytes("diff", ROUNDS, splicing::check_diff);
}

#[test]
fn edits_outside_changes_and_undos_follow_the_model() {
    on_random_bytes("history", ROUNDS / 100, history::check_model);
}

#[test]
fn a_damaged_state_folder_loses_nothing() {
    on_random_bytes("journal", ROUNDS / 40, history::check_damage);
}

#[test]
fn a_run_of_replacements_does_what_they_do_in_turn() {
    on_random_bytes("batches", ROUNDS / 25, batches::check);
}

#[test]
fn a_merge_keeps_both_sides_or_refuses() {
    on_random_bytes("merging", ROUNDS / 5, merging::check);
}

#[test]
fn no_edit_lands_in_another_record() {
    let rounds =
        std::env::var("GIXEDIT_RECORD_ROUNDS").map_or(ROUNDS / 4, |it| it.parse().unwrap());
    seeds("records").iter().for_each(|seed| records::check(seed));
    let (mut random, mut data) = (fastrand::Rng::with_seed(3), [0; 256]);
    let (mut landed, mut stayed, mut stayed_and_landed) = (0, 0, 0);
    for round in 0..rounds {
        random.fill(&mut data);
        // 3,000 records are 12,000 lines or more.
        let count = if round % 400 == 0 { 3000 } else { [2, 3, 4, 6, 12, 40][round % 6] };
        let outcome = records::play(&mut Choices(&data), count);
        landed += usize::from(outcome.has_landed);
        stayed += usize::from(outcome.has_stayed);
        stayed_and_landed += usize::from(outcome.has_stayed && outcome.has_landed);
    }
    println!("{landed} of {rounds} landed, and {stayed_and_landed} of the {stayed} that stayed");
    assert!(stayed > 0 && 100 * stayed_and_landed >= 98 * stayed);
}

#[test]
fn two_writers_that_reorder_records_never_mix_them() {
    on_random_bytes("records", ROUNDS / 4, |data| records::play_both(&mut Choices(data), 6));
}

#[test]
fn an_encoded_file_is_edited_as_its_text() {
    on_random_bytes("encodings", ROUNDS / 5, encodings::check);
}

#[test]
fn globs_conflict_exactly_when_brute_force_finds_a_common_path() {
    on_random_bytes("globs", ROUNDS / 3, globs::check);
}

#[test]
fn no_path_or_link_reaches_what_is_shielded() {
    on_random_bytes("sandbox", ROUNDS / 20, sandbox::check);
}

#[test]
#[cfg(feature = "git")]
fn no_checkout_loses_uncommitted_content() {
    on_random_bytes("checkout", ROUNDS / 200, checkout::check_decisions);
}

#[test]
#[cfg(feature = "git")]
fn a_damaged_index_is_no_more_than_an_error() {
    on_random_bytes("index", ROUNDS / 200, checkout::check_damaged_index);
}

#[test]
fn a_binary_patch_gives_the_version_that_it_names() {
    on_random_bytes("binary", ROUNDS / 40, binary::check);
}

#[test]
#[cfg(feature = "syntax")]
fn an_excerpt_is_judged_as_the_whole_file_is() {
    let rounds = std::env::var("GIXEDIT_EXCERPT_ROUNDS").map_or(450, |it| it.parse().unwrap());
    on_random_bytes("excerpts", rounds, crate::properties::excerpts::check);
}

#[test]
fn any_text_can_be_checked() {
    on_random_bytes("syntax", ROUNDS / 40, syntax::check);
}

/// Checks the replies of the cases and the seeds, and then random crosses between them.
fn on_replies(target: &str, check: fn(&[u8])) {
    let files =
        ["formats", "format-corners", "replies", "reader-formats", "reader-labels", "reader-law"];
    let cases = files.into_iter().flat_map(cases::load);
    let inputs = cases.map(|case| cases::bytes(&case["steps"][0]["stdin"]));
    let inputs: Vec<Vec<u8>> =
        inputs.chain(seeds(target)).filter(|input| !input.is_empty()).collect();
    inputs.iter().for_each(|input| check(input));
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..ROUNDS / 4 {
        let [mut input, other] = [(); 2].map(|()| random.choice(&inputs).unwrap().clone());
        let [mut into, mut from] =
            [&input, &other].map(|bytes| [(); 2].map(|()| random.usize(..=bytes.len())));
        into.sort_unstable();
        from.sort_unstable();
        input.splice(into[0]..into[1].min(into[0] + 8), other[from[0]..from[1]].iter().copied());
        check(&input);
    }
}

#[test]
fn parsed_requests_survive_a_round_trip() {
    on_replies("parsing", parsing::check);
}

#[test]
fn no_chunking_changes_what_a_reply_means() {
    on_replies("streaming", streaming::check);
}
