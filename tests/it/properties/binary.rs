//! Any delta, in any envelope, gives the file whose id the patch names, or is refused.

use gixedit::{Config, Edit, Engine, Limits, Request};
use serde_json::json;

const OLD: &[u8] = b"\0the old bytes of a file";

pub fn check(data: &[u8]) {
    let Some((&mode, payload)) = data.split_first() else { return };
    let engine = || {
        let mut limits = Limits::default();
        limits.file_bytes = 1 << 16;
        Config::new().limits(limits).in_memory([("f", OLD)]).unwrap()
    };
    // A file's id, by way of the plan that deletes it.
    let id_of = |engine: &Engine| {
        engine.prepare(&Edit::delete("f").into()).unwrap().receipt().files.remove(0).before
    };
    let (before, after) =
        (id_of(&engine()), id_of(&Engine::in_memory([("f", &OLD[4..9])]).unwrap()));
    let delta = [&[OLD.len() as u8][..usize::from(mode & 1)], payload].concat();
    let reply = match mode & 6 {
        0 => {
            let ids = format!("{}..{}", before.unwrap(), after.as_ref().unwrap());
            let header = format!("diff --git a/f b/f\nindex {ids} 100644\nGIT binary patch\n");
            [header.as_bytes(), payload].concat()
        }
        _ => {
            let hex = String::from_iter(stored(&delta).iter().map(|byte| format!("{byte:02x}")));
            let (data, size) = (json!({"hex": hex}), delta.len());
            let edit = json!({"op": "binary", "path": "f", "before": before, "after": after, "delta": true, "size": size, "data": data});
            edit.to_string().into_bytes()
        }
    };
    let engine = engine();
    match Request::parse(&reply).and_then(|request| engine.apply(&request).map(|_| request)) {
        Ok(request) if matches!(request.edits[..], [Edit::Binary(_)]) => {
            assert_eq!(id_of(&engine), after)
        }
        Ok(_) => {}
        Err(error) => super::parsing::check_is_a_refusal(&error, reply.escape_ascii()),
    }
}

/// `bytes` in zlib's format, uncompressed.
fn stored(bytes: &[u8]) -> Vec<u8> {
    let len = bytes.len() as u16;
    let (low, high) = bytes.iter().fold((1_u32, 0_u32), |(low, high), &byte| {
        let low = (low + u32::from(byte)) % 65521;
        (low, (high + low) % 65521)
    });
    [
        &[0x78, 1, 1][..],
        &len.to_le_bytes(),
        &(!len).to_le_bytes(),
        bytes,
        &(high << 16 | low).to_be_bytes(),
    ]
    .concat()
}
