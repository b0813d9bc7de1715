#![no_main]

libfuzzer_sys::fuzz_target!(|data: &[u8]| gixedit_fuzz::excerpts::check(data));
