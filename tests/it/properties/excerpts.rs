//! The check of an edit, which may parse only an excerpt, says what parsing the whole file does.

use gixedit::{Check, Edit, Engine, Matching, Reason, Request};

use super::Choices;

const RUST: &str = r##"//! Top.
use a::{b, c};
const A: [u8; 2] = [b'{', b'\''];
/// Doc.
#[derive(Debug)]
pub struct S<'a> { x: &'a str }
impl<'a> S<'a> {
    const B: char = '"';
    fn one(&self) -> u8 {
        let s = r#"} fn "#;
        let t = if a { 1 } else { 2 };
        fn inner() {}
        let u = match t {
            1 => {}
            #[cfg(x)]
            2 => {}
            _ => m! { ; fn },
        };
        t
    }
    /* } /* fn */ ; fn */
    pub fn two() {}
    // }
    async fn three() { "\"; fn"; }
}
trait T {
    fn one();
    fn two();
    const C: u8;
}
mod m {
    #![allow(x)]
    use x;
    static D: u8 = 1;
    enum E { A { x: u8 }, B }
}
fn last() {}
"##;

const PYTHON: &str = r##""""Top.
def not_this():
"""
import os
@first
@second(1,
  2)
def one(a):
    x = f"{a["k"]:'>{w}} {{ {'}'}"
    def inner():
        pass
    if a:
        def deep(): pass
        def deeper(): pass
    else:
        y = (1,
def_)
    class K: pass
    return x
class C:
    # def
    def a(self):
        try:
            s = '''
    def b(self):
'''
        finally:
            t = 1 + \
  2
    @property
    def b(self): return r"\"#"
    async def c(self):
        match self:
            case 1:
                def d(): pass
def two():
    pass
def three(): pass
"##;

/// It is valid as JavaScript, and as TypeScript with or without JSX.
const SCRIPT: &str = r##"import { a }
from "a";
const r = /[}/];/g, q = a / 2;
export function one(x) {
  const t = `${x({})};
  const no }`;
  if (x) { y(); }
  else z();
  do {}
  while (x);
  switch (x) {
    case 1:
      f();
      g();
    default: {
      h();
      i();
    }
  }
  // }
  let o = { k() {} }
  return o
}
export class C extends D {
  static n = 1;
  async a() {
    await b;
    try {}
    catch {}
    c(() => {
      d();
      e("};");
    });
  }
  b() {}
  #c = {}
  get d() { return 1; }
}
export const { u,
  v } = w;
export default function* () {
  yield 1;
  yield 2;
}
"##;

const ELEMENTS: &str = "function View() {
  const a = 1;
  return <p b={() => {
    c();
    d();
  }}>it's {a};
  const e</p>;
}
await 1;
";

const TYPES: &str = "interface I<T> {
  a: { b: T };
  c(): void;
  d: 1;
}
namespace N {
  export type A = <T>(x: T) => {};
  function f(): void;
  function f(x?: I<1>): void {}
  enum E { A, B }
}
";

/// What a change may insert, between bars.
const WORDS: &str = "|\n|    | |\t|{|}|(|)|;|,|:|\"|'|\"\"\"|\\|#|//|/*|*/|r#\"|pub |fn f() {}|#[a]|#![a]|///|\
    } impl X {|let x = 1;|x|@d\n|def f():\n|else:\n|if a:\n|pass\n|f'{|\r|\
    `|${|/|<p>|</p>|export |one|u|await |return;|import.meta;|else |class K |case 2:|@flow|=>";

fn parses(path: &str, old: Option<&str>, new: &str) -> bool {
    let mut request = Request::from(Edit::write(path, new));
    (request.check, request.matching) = (Check::Reject, Matching::Exact);
    request.force.placeholder = true;
    let refusal = Engine::in_memory(old.map(|old| (path, old))).unwrap().prepare(&request).err();
    assert!(refusal.iter().all(|error| error.reason() == Reason::Syntax), "{refusal:?}");
    refusal.is_none()
}

pub fn check(data: &[u8]) {
    let (mut choices, words) = (Choices(data), Vec::from_iter(WORDS.split('|')));
    let (path, parts) = choices.pick(&[
        ("f.rs", [RUST, "", ""]),
        ("f.py", [PYTHON, "", ""]),
        ("f.js", [SCRIPT, ELEMENTS, ""]),
        ("f.cjs", [SCRIPT, "return;\n", ""]),
        ("f.ts", [SCRIPT, TYPES, ""]),
        ("f.tsx", [SCRIPT, ELEMENTS, "type T = {};\n"]),
    ]);
    // It goes on from each change that still parses.
    let mut old = parts.concat();
    assert!(parses(path, None, &old));
    for _ in 0..8 {
        let mut place = || (choices.below(256) * 256 + choices.below(256)) % (old.len() + 1);
        let (mut start, source) = (place(), place());
        let line_start = |at: usize| old[..at].rfind('\n').map_or(0, |end| end + 1);
        let mut end = old.len().min(start + choices.pick(&[0, 0, 1, 4, 30]));
        let mut inserted = String::from_iter((0..=choices.below(2)).map(|_| choices.pick(&words)));
        if choices.one_in(2) {
            (start, end) = (line_start(start), line_start(end));
            let line = old[line_start(source)..].split_inclusive('\n').next().unwrap_or_default();
            inserted = choices.pick(&[&inserted, line]).to_owned();
        }
        let new = [&old[..start], &inserted, &old[end..]].concat();
        let is_valid = parses(path, None, &new);
        assert_eq!(parses(path, Some(&old), &new), is_valid, "{old}\n-- became --\n{new}");
        old = if is_valid { new } else { old };
    }
}
