//! Acquiring every entity of one file, beside one pass of the XML library over that file.

use ppfile::resources::{Options, ResourceSet};
use quick_xml::events::Event;
use std::hint::black_box;
use std::path::Path;
use std::time::{Duration, Instant};

fn write_tree(dir: &Path, count: usize) -> std::io::Result<()> {
    let entity = |number: usize| {
        format!(
            "  <entity id=\"unit{number}\">\n    <components>\n      <component classID=\"look\">\n        \
             <nameID>words/name{}</nameID>\n        <leaderID>unit{}</leaderID>\n        <strength>{}</strength>\n      \
             </component>\n    </components>\n  </entity>\n",
            number % 100,
            number / 10,
            number % 17,
        )
    };
    let strings: String = (0..100).map(|number| format!("<string id='name{number}'>Unit</string>")).collect();
    let entries: String = (0..count).map(|number| format!("<resource id='unit{number}'/>\n")).collect();
    std::fs::write(dir.join("units.xml"), format!("<data>\n{}</data>", (0..count).map(entity).collect::<String>()))?;
    std::fs::write(dir.join("words.xml"), format!("<text>{strings}</text>"))?;
    let index = format!(
        "<resources><dataFiles><file id='units' path='units.xml'/></dataFiles>
         <text><resource id='words'><locale lang='en' path='words.xml'/></resource></text>
         <entities><group type='Unit' fileID='units'>{entries}</group></entities></resources>"
    );
    std::fs::write(dir.join("resources.xml"), index)
}

/// Reads the file and has the library give every name, value and text, keeping none.
fn parse_once(path: &Path) {
    let text = std::fs::read_to_string(path).unwrap();
    let mut reader = quick_xml::Reader::from_str(&text);
    loop {
        match reader.read_event().unwrap() {
            Event::Eof => return,
            Event::Start(tag) => tag.attributes().for_each(|attribute| {
                black_box(attribute.unwrap().normalized_value(quick_xml::XmlVersion::Implicit1_0).unwrap());
            }),
            Event::Text(text) => drop(black_box(text.xml10_content())),
            _ => {}
        }
    }
}

fn timed<T>(work: impl FnOnce() -> T) -> (Duration, T) {
    let start = Instant::now();
    let result = work();
    (start.elapsed(), result)
}

fn main() {
    for count in [100_000, 1_000_000] {
        let dir = tempfile::tempdir().unwrap();
        write_tree(dir.path(), count).unwrap();
        let ids: Vec<_> = (0..count).map(|number| format!("unit{number}")).collect();
        let mut best = [Duration::MAX; 4];
        for _ in 0..5 {
            let (parsing, ()) = timed(|| parse_once(&dir.path().join("units.xml")));
            let (opening, set) =
                timed(|| ResourceSet::open(&ppfile::os::bytes_of(dir.path()), &Options::default()).unwrap());
            let ResourceSet::Tetragon(manager) = set else { panic!("not an index") };
            let (acquiring, ()) = timed(|| ids.iter().for_each(|id| manager.acquire(id.as_bytes()).unwrap()));
            let (releasing, ()) = timed(|| ids.iter().for_each(|id| manager.release(id.as_bytes()).unwrap()));
            best.iter_mut()
                .zip([parsing, opening, acquiring, releasing])
                .for_each(|(best, time)| *best = time.min(*best));
        }
        let [parsing, opening, acquiring, releasing] = best;
        let ratio = acquiring.as_secs_f64() / parsing.as_secs_f64();
        println!(
            "{count} entities: parse once {parsing:.1?}, acquire all {acquiring:.1?} ({ratio:.2} times; at most 3)"
        );
        println!("{count} entities: open the index {opening:.1?}, release all {releasing:.1?}");
    }
}
