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
            Event::Start(tag) => {
                for attribute in tag.attributes() {
                    black_box(attribute.unwrap().normalized_value(quick_xml::XmlVersion::Implicit1_0).unwrap());
                }
            }
            Event::Text(text) => {
                black_box(text.xml10_content());
            }
            _ => {}
        }
    }
}

/// Runs `work`, and lowers `best` to the time that it took.
fn timed<T>(best: &mut Duration, work: impl FnOnce() -> T) -> T {
    let start = Instant::now();
    let result = work();
    *best = start.elapsed().min(*best);
    result
}

fn main() {
    for count in [100_000, 1_000_000] {
        let dir = tempfile::tempdir().unwrap();
        write_tree(dir.path(), count).unwrap();
        let path = ppfile::os::bytes_of(dir.path());
        let ids: Vec<_> = (0..count).map(|number| format!("unit{number}")).collect();
        let [mut parsing, mut opening, mut acquiring, mut releasing] = [Duration::MAX; 4];
        for _ in 0..5 {
            timed(&mut parsing, || parse_once(&dir.path().join("units.xml")));
            let set = timed(&mut opening, || ResourceSet::open(&path, &Options::default())).unwrap();
            let manager = set.manager().unwrap();
            timed(&mut acquiring, || ids.iter().try_for_each(|id| manager.acquire(id.as_bytes()))).unwrap();
            timed(&mut releasing, || ids.iter().try_for_each(|id| manager.release(id.as_bytes()))).unwrap();
        }
        let ratio = acquiring.as_secs_f64() / parsing.as_secs_f64();
        println!(
            "{count} entities: parse once {parsing:.1?}, acquire all {acquiring:.1?} ({ratio:.2} times; at most 3)"
        );
        println!("{count} entities: open the index {opening:.1?}, release all {releasing:.1?}");
    }
}
