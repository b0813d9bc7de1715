//! Decides whether a few words say only that text was left out.
//!
//! Each known word has a role, such as "points at the rest" or "says that it is unchanged". A
//! phrase counts if it combines the right roles and has next to no words of its own, which is
//! what tells `rest unchanged` from `the rest of the buffer is unchanged`.

use std::collections::HashMap;
use std::sync::LazyLock;

const MAX_WORDS: usize = 16;
/// The most characters in a known word of a script that is written without spaces.
const LONGEST_UNSPACED: usize = 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Role {
    /// Names all that is not shown.
    Rest,
    /// Points at what was there before.
    Existing,
    /// Points at something else, more weakly.
    Other,
    Unchanged,
    Omitted,
    /// Names any stretch of a program.
    Code,
    /// Names a part of some data or document, as ordinary comments often do too.
    Item,
    Of,
    Here,
    More,
    Filler,
    Unknown,
}

/// In English, Spanish, Portuguese, French, Italian, German, Dutch, Polish, Russian, Ukrainian,
/// Turkish, Arabic, Hindi, Indonesian, Vietnamese, Chinese, Japanese and Korean.
const VOCABULARY: [(Role, &str); 11] = [
    (
        Role::Rest,
        "rest remainder resto restante restantes reste restliche restlicher restlichen übrige \
         übriger übrigen reszta pozostały остальной остальная остальное остальные остальных 其余 其餘 剩余 剩餘 \
         剩下 残り 나머지 решта kalan kalanı باقي بقية बाकी शेष sisa còn",
    ),
    (
        Role::Existing,
        "existing remaining existente existentes existant existants esistente bestehender \
         bestehende vorhandener vorhandene bestaande istniejący существующий существующие 现有 現有 原有 已有 其他 \
         其它 既存 기존 існуючий mevcut",
    ),
    (
        Role::Other,
        "previous original other others earlier everything anterior anteriores demás otros otras \
         outros outras demais précédent autres precedente altri vorheriger andere anderen \
         weitere предыдущий другие 之前 原来 原 前面 后面 后续 以下 以上 下面 その他 他 以降 이전 이하 \
         中间 інший інші diğer lainnya khác",
    ),
    (
        Role::Unchanged,
        "unchanged unmodified unaltered untouched same intact igual iguales iguais mismo mesmo \
         inalterado inalterada inalterados inchangé inchangée inchangés inchangées identique \
         invariato invariata invariati uguale unverändert gleich ongewijzigd hetzelfde прежним неизменным 不变 不變 \
         相同 同上 原样 未修改 未改变 不动 変更なし 変更無し そのまま 同じ 同様 동일 그대로 \
         aynı değişmedi वही अपरिवर्तित sama",
    ),
    (
        Role::Omitted,
        "omitted elided truncated snip snipped brevity omitido omitida omitidos brevedad \
         brevidade omis omesso ausgelassen gekürzt опущен опущено пропущен 省略 中略 略 截断 생략",
    ),
    (
        Role::Code,
        "code implementation implementations logic file content contents código codigo archivo \
         contenido implementación lógica arquivo conteúdo implementação fichier contenu \
         implémentation codice contenuto codes datei inhalt implementierung kod kodu pliku код кода файла \
         реализация 代码 代碼 程式碼 内容 內容 实现 逻辑 文件 コード 実装 処理 ファイル 코드 내용 구현 로직 \
         html jsx коду kodun الكود कोड kode mã",
    ),
    (
        Role::Item,
        "article chapters columns data document elements endpoints entries form handlers \
         items keys links list markup page paragraphs parts readme rows rules steps table \
         template text documento texto elementos dokument dokuments документа 文档 ドキュメント 문서",
    ),
    (Role::Of, "of"),
    (Role::Here, "here aquí aqui ici qui hier здесь 此处 此處 这里 ここ 여기"),
    (Role::More, "more más mais 更多"),
    (
        Role::Filler,
        "a above add all and are as be been before below body cases class classes component \
         config configuration continue continues definitions else exactly fields follows for from \
         function functions go goes has imports in is it keep kept left line lines method methods \
         module my not on options properties props remain remains routes script section sections \
         settings shown stay stays styles test tests the this to was will your \
         el la los las lo de del se es por que va todo sigue siguen queda permanece permanecen \
         mantiene mantienen función funciones método métodos clase \
         o os do da continua permanecem fica função funções classe \
         le les du des est restent demeure fonction fonctions méthodes \
         il della rimane resta funzione metodi \
         der die das ist bleibt bleiben funktion funktionen methoden klasse van het blijft pozostaje \
         часть остается остаётся остаются методы функции \
         的 保持 维持 部分 方法 函数 类 都 均 与 和 已 了 配置 の は も と です します メソッド 関数 \
         는 은 의 과 와 함 합니다 됨 부분 메서드 함수 유지 \
         due length with geri रहेगा है tetap phần lại",
    ),
];

/// Several words that together mean "unchanged".
const IDIOMS: [&str; 24] = [
    "no changes",
    "no change",
    "not changed",
    "as before",
    "as is",
    "as it is",
    "as they are",
    "без змін",
    "كما هو",
    "giữ nguyên",
    "tidak berubah",
    "sin cambios",
    "sin modificar",
    "no cambia",
    "sem alterações",
    "sem alteração",
    "sem mudanças",
    "sans changement",
    "senza modifiche",
    "wie zuvor",
    "wie bisher",
    "bez zmian",
    "без изменений",
    "변경 없음",
];

static ROLES: LazyLock<HashMap<&str, Role>> = LazyLock::new(|| {
    let entries = |(role, words): (Role, &'static str)| words.split(' ').map(move |w| (w, role));
    // A list has a known length, so the table is made only once.
    Vec::from_iter(VOCABULARY.into_iter().flat_map(entries)).into_iter().collect()
});

/// What marks a line as standing apart from the file's real text.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Marking {
    /// An ellipsis, which is such a strong sign that the phrase may name a few things of its own.
    Ellipsis,
    Brackets,
    Comment,
    /// It is a sentence like any other.
    None,
}

/// Whether `text` says that something was left out, and little else.
pub(super) fn says_left_out(text: &str, marking: Marking) -> bool {
    use Role::*;
    let roles = roles(text);
    let has = |wanted: &[Role]| roles.iter().any(|role| wanted.contains(role));
    let (points, states) = (has(&[Rest, Existing, Other]), has(&[Unchanged, Omitted]));
    let names_code = has(&[Code]);
    let allowed_own_words = match marking {
        Marking::Ellipsis if points && (states || names_code) => 3,
        Marking::Ellipsis if points || states || (names_code && has(&[More])) => 1,
        Marking::Ellipsis if has(&[More]) && text.contains(|c: char| c.is_ascii_digit()) => 0,
        Marking::None if has(&[Rest]) && states => 0,
        Marking::Ellipsis | Marking::None => return false,
        _ if points && states && names_code => 1,
        Marking::Brackets if states || has(&[Existing]) || (has(&[Rest]) && has(&[Of])) => 0,
        _ if states && (points || names_code) => 0,
        _ if roles.iter().filter(|&&role| role == Omitted).count() > 1 => 0,
        _ if has(&[Here]) && (points || has(&[Omitted])) => 0,
        _ if (has(&[Rest]) && has(&[Of])) || (names_code && has(&[Rest, Existing])) => 0,
        _ => return false,
    };
    let items_are_known = states || marking != Marking::Comment;
    let is_own = |role: &&Role| **role == Unknown || (**role == Item && !items_are_known);
    roles.len() <= MAX_WORDS && roles.iter().filter(is_own).count() <= allowed_own_words
}

fn roles(text: &str) -> Vec<Role> {
    let mut text = text.to_lowercase();
    for idiom in IDIOMS {
        if text.contains(idiom) {
            text = text.replace(idiom, "unchanged");
        }
    }
    let mut roles = Vec::new();
    let mut rest = text.as_str();
    while let Some(start) = rest.find(is_letter) {
        rest = &rest[start..];
        let (word, role) = first_word(rest);
        roles.push(role);
        rest = &rest[word.len()..];
    }
    roles
}

/// The word that `text` starts with, and its role.
fn first_word(text: &str) -> (&str, Role) {
    let known = |word| ROLES.get(word).map(|&role| (word, role));
    let spaced = &text[..text.find(|c| !is_letter(c) || is_unspaced(c)).unwrap_or(text.len())];
    if !spaced.is_empty() {
        let is_number = spaced.bytes().all(|byte| byte.is_ascii_digit());
        return known(spaced)
            .unwrap_or((spaced, if is_number { Role::Filler } else { Role::Unknown }));
    }
    let letters = text.char_indices().take_while(|&(_, c)| is_unspaced(c)).take(LONGEST_UNSPACED);
    let prefixes = letters.map(|(at, c)| &text[..at + c.len_utf8()]);
    // Most words of these scripts have two characters.
    let unknown = || (prefixes.clone().take(2).last().unwrap_or(text), Role::Unknown);
    prefixes.clone().filter_map(known).last().unwrap_or_else(unknown)
}

fn is_letter(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Whether `c` is Chinese, Japanese or Korean, where no space need end a word.
fn is_unspaced(c: char) -> bool {
    matches!(c, '\u{3041}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}') && c.is_alphanumeric()
}
