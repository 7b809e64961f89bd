//! The resource manager: counts, parsers, untidy trees, and `ppak check`.

mod common;

use common::{Place, bytes_of, project, says, table};
use ppfile::resources::tetragon::{Element, Family, Manager, Object, ProblemKind, Reference};
use ppfile::resources::{Options, ResourceSet};
use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fmt::Write;
use std::path::Path;
use std::sync::{Arc, Barrier, Mutex};

fn manager_at(index: &Path) -> ppfile::Result<Box<Manager>> {
    match ResourceSet::open(&bytes_of(index), &Options::default())? {
        ResourceSet::Tetragon(manager) => Ok(manager),
        _ => panic!("{} was taken for a game", index.display()),
    }
}

/// A tree of data resources `n0`, `n1` and so on, with `more` in its index.
///
/// Each of `references` is what one resource refers to, with spaces between the IDs.
fn tree(references: &[impl AsRef<str>], more: &str) -> (Place, Box<Manager>) {
    let mut entries = String::new();
    let mut definitions = String::new();
    for (number, targets) in references.iter().enumerate() {
        write!(entries, "<resource id='n{number}'/>").unwrap();
        write!(definitions, "\n<node id='n{number}'>").unwrap();
        for target in targets.as_ref().split_whitespace() {
            write!(definitions, "<toID>{target}</toID>").unwrap();
        }
        definitions.push_str("</node>");
    }
    let files = "<dataFiles><file id='f' path='data.xml'/></dataFiles>";
    let group = format!("<data><group id='all' type='Node' fileID='f'>{entries}</group></data>");
    let place = Place::new();
    place.put("data.xml", format!("<data>{definitions}</data>"));
    place.put("resources.xml", format!("<resources>{files}{group}{more}</resources>"));
    let manager = manager_at(&place.path("resources.xml")).unwrap();
    (place, manager)
}

/// The counts of the first `nodes` resources of a [`tree`].
fn counts(manager: &Manager, nodes: usize) -> Vec<u32> {
    (0..nodes).map(|number| manager.refcount(format!("n{number}").as_bytes())).collect()
}

/// The counts by their definition: a node's acquires, plus the loaded nodes that refer to it.
fn expected_counts(graph: &[Vec<usize>], acquired: &[u32]) -> Vec<u32> {
    let mut loaded = BTreeSet::new();
    let mut pending: Vec<_> = (0..graph.len()).filter(|&node| acquired[node] > 0).collect();
    while let Some(node) = pending.pop() {
        if loaded.insert(node) {
            pending.extend(&graph[node]);
        }
    }
    let referrers = |node| loaded.iter().filter(|&&other| graph[other].contains(&node)).count() as u32;
    (0..graph.len()).map(|node| acquired[node] + referrers(node)).collect()
}

#[test]
fn counts_follow_their_definition_on_random_graphs() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let nodes = random.usize(1..14);
        let mut graph: Vec<Vec<usize>> = Vec::new();
        let mut references: Vec<String> = Vec::new();
        for _ in 0..nodes {
            let targets: Vec<_> = (0..random.usize(..4)).map(|_| random.usize(..nodes)).collect();
            references.push(targets.iter().map(|target| format!("n{target} ")).collect());
            graph.push(targets);
        }
        let (_place, manager) = tree(&references, "");
        let mut acquired = vec![0u32; nodes];
        for _ in 0..60 {
            let node = random.usize(..nodes);
            let id = format!("n{node}");
            if random.u8(..3) == 0 {
                manager.acquire(id.as_bytes()).unwrap();
                acquired[node] += 1;
            } else {
                assert_eq!(manager.release(id.as_bytes()).is_ok(), acquired[node] > 0);
                acquired[node] = acquired[node].saturating_sub(1);
            }
            assert_eq!(counts(&manager, nodes), expected_counts(&graph, &acquired), "seed {seed}");
        }
    }
}

#[test]
fn a_ring_of_100_000_with_nested_parsers_fits_a_64_kib_stack() {
    const NODES: usize = 100_000;
    fn ask_for_the_next_object(manager: &Manager, _: &CStr, node: Element) -> Option<Object> {
        let next = node.property("toID")?.text();
        Some(Arc::new(manager.object(next.as_bytes()).is_ok()))
    }
    let work = || {
        let references: Vec<_> = (0..NODES).map(|number| format!("n{}", (number + 1) % NODES)).collect();
        let (_place, manager) = tree(&references, "");
        manager.register_parser(b"node", Arc::new(ask_for_the_next_object));
        manager.acquire(b"n0").unwrap();
        assert!(manager.object(b"n99999").is_ok());
        assert_eq!(counts(&manager, 2), [2, 1]);
        assert_eq!(manager.check().len(), 1);
        manager.release(b"n0").unwrap();
        assert_eq!(manager.refcount(b"n99999"), 0);
    };
    std::thread::Builder::new().stack_size(64 << 10).spawn(work).unwrap().join().unwrap();
}

#[test]
fn collections_substitutions_and_preload() {
    let more = "<preload><resource id='n3'/></preload>
        <substitutions><substitution id='hero'><resource id='n0'/><resource id='n1'/></substitution></substitutions>";
    let (_place, manager) = tree(&["", "", "hero", ""], more);
    let after_acquiring = |id: &str| {
        manager.acquire(id.as_bytes()).unwrap();
        counts(&manager, 4)
    };
    let after_releasing = |id: &str| {
        manager.release(id.as_bytes()).unwrap();
        counts(&manager, 4)
    };
    assert_eq!(after_acquiring("hero"), [0, 1, 0, 1]);
    assert_eq!(after_acquiring("n0"), [1, 1, 0, 1]);
    assert_eq!(after_acquiring("n2"), [2, 1, 1, 1]);
    assert_eq!(after_releasing("hero"), [2, 0, 1, 1]);
    assert_eq!(after_acquiring("all"), [3, 1, 2, 2]);
    assert_eq!(after_releasing("all"), [2, 0, 1, 1]);
    assert!(manager.release(b"all").is_err());
    assert_eq!(manager.refcount(b"all"), 0);
}

/// An object that logs `-id` when it is dropped.
struct Logged {
    id: String,
    log: Arc<Mutex<Vec<String>>>,
}

impl Drop for Logged {
    fn drop(&mut self) {
        self.log.lock().unwrap().push(format!("-{}", self.id));
    }
}

#[test]
fn parsers_run_in_order_and_may_refuse() {
    let (_place, manager) = tree(&["n1 n2", "", "n3", ""], "");
    let log = Arc::new(Mutex::new(Vec::new()));
    let parsers_log = log.clone();
    let refuse_n2 = move |_: &Manager, id: &CStr, _: Element| -> Option<Object> {
        let id = id.to_str().unwrap().to_string();
        parsers_log.lock().unwrap().push(format!("+{id}"));
        if id == "n2" { None } else { Some(Arc::new(Logged { id, log: parsers_log.clone() })) }
    };
    manager.register_parser(b"NODE", Arc::new(refuse_n2));

    assert!(manager.acquire(b"n2").is_err());
    assert_eq!(counts(&manager, 4), [0; 4]);
    manager.acquire(b"n0").unwrap();
    assert!(manager.acquire(b"n2").is_err());
    assert_eq!(counts(&manager, 4), [1, 1, 0, 0]);
    assert_eq!(manager.problems()[0].kind, ProblemKind::Rejected);
    drop(manager);
    assert_eq!(log.lock().unwrap().join(" "), "+n3 +n2 -n3 +n1 +n3 +n2 -n3 +n0 -n0 -n1");
}

#[test]
fn parsers_on_two_threads_can_need_each_other() {
    let (_place, manager) = tree(&["", ""], "");
    let both_parsing = Barrier::new(2);
    let acquire_the_other = move |manager: &Manager, id: &CStr, _: Element| -> Option<Object> {
        both_parsing.wait();
        manager.acquire(if id == c"n0" { b"n1" } else { b"n0" }).ok()?;
        Some(Arc::new(()))
    };
    manager.register_parser(b"node", Arc::new(acquire_the_other));
    std::thread::scope(|scope| {
        scope.spawn(|| manager.acquire(b"n0").unwrap());
        scope.spawn(|| manager.acquire(b"n1").unwrap());
    });
    assert_eq!(counts(&manager, 2), [2, 2]);
}

#[test]
fn an_untidy_tree_stays_usable() {
    let more =
        "\n<media><image><resource id='gone' path='gone.png'/><resource id='out' path='../data.xml'/></image></media>
        <dataFiles><file id='b' path='bad.xml'/></dataFiles>
        <lists>
          <group type='L' fileID='b'><resource id='bad'/></group>
          <group type='L' fileID='f'><resource id='vague'/></group>
        </lists>
        <text><resource id='t'><locale lang='en' path='en.xml'/><locale lang='de' path='de.xml'/></resource></text>";
    let (place, manager) = tree(&["ghost gone out bad vague t/none n1", "n0"], more);
    place.put("bad.xml", "<data>\n<list id='bad'>\n</data>");
    place.put("en.xml", "<t>\n<string id='a'>A</string></t>");
    place.put("de.xml", "<t/>");
    for broken in ["gone", "out", "bad", "vague"] {
        assert!(manager.acquire(broken.as_bytes()).is_err(), "{broken}");
        assert_eq!(manager.refcount(broken.as_bytes()), 0, "{broken}");
    }
    manager.acquire(b"n0").unwrap();
    assert_eq!(counts(&manager, 2), [2, 1]);
    assert_eq!(manager.refcount(b"t"), 1);
    assert_eq!(manager.refcount(b"gone"), 0);
    assert_eq!(manager.problems().len(), 6);

    let findings = [
        "bad.xml:3: error: not well-formed XML",
        "data.xml:2: error: n0: ghost is not in the index [dangling-reference]",
        "data.xml:2: error: n0: t has no none [dangling-item]",
        "data.xml:2: warning: n0: these refer to each other: n0, n1 [cycle]",
        "en.xml:2: warning: t: a is not translated into de [untranslated]",
        "resources.xml:2: error: out: ../data.xml: refused",
        "gone.png: No such file or directory [missing-file]",
        "no element has the id vague [undefined]",
    ];
    says(&place.exits(1, "ppak check resources.xml"), &findings);
    let report = place.json("ppak check --json resources.xml");
    assert_eq!(report["problems"].as_array().unwrap().len(), findings.len());
    says(&place.ok("ppak check --dot ."), &["digraph", "\"n0\" -> \"n1\";", "\"n0\" -> \"ghost\" [color=red];"]);
}

/// The string `a` of a text whose file holds `bytes`, or the message about why there is none.
fn string_or_message(bytes: &[u8]) -> String {
    let (place, manager) =
        tree(&[""], "<text><resource id='t'><locale lang='EN' path='text\\en.xml'/></resource></text>");
    place.put("text/en.xml", bytes);
    match manager.acquire(b"t") {
        Ok(()) => manager.text(b"t/a").unwrap().to_str().unwrap().into(),
        Err(error) => error.to_string(),
    }
}

fn latin1(text: &str) -> Vec<u8> {
    text.chars().map(|letter| letter as u8).collect()
}

#[test]
fn xml_as_people_save_it() {
    let clean = "<t>\n<string id='a'>café\n  au <b>lait</b>&#33;</string></t>";
    let variants: [Vec<u8>; 5] = [
        clean.into(),
        format!("\u{feff}\r\n<?xml version='1.0'?><!DOCTYPE t>{}", clean.replace('\n', "\r\n")).into(),
        clean.replace('\n', "\r").into(),
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        latin1(&format!("<?xml version='1.0' encoding='ISO-8859-1'?>{clean}")),
    ];
    for bytes in variants {
        assert_eq!(string_or_message(&bytes), "café au <b>lait</b>!");
    }
    says(&string_or_message(&latin1(clean)), &["en.xml: line 2", "not valid UTF-8"]);
}

#[test]
fn a_message_about_xml_names_the_cause() {
    for (mistake, cause) in [
        ("<v>Fish & Chips</v>", "write &amp;"),
        ("<v>Fish & Chips; peas</v>", "write &amp;"),
        ("<v n='a & b'/>", "write &amp;"),
        ("<v>&nbsp;</v>", "&nbsp; is not one of XML's own"),
        ("<v n='&nbsp;'/>", "&nbsp; is not one of XML's own"),
        ("<v>&#xZ;</v>", "not a valid character"),
        ("<v>1</w>", "expected `</v>`, but `</w>` was found"),
        ("<v n=1/>", "must be enclosed"),
        ("<v n='1' n='2'/>", "duplicated attribute"),
        ("<!-- x", "comment not closed"),
    ] {
        says(&string_or_message(format!("<t>\n{mistake}</t>").as_bytes()), &["en.xml: line 2", cause]);
    }
    let external = b"<!DOCTYPE t [<!ENTITY x SYSTEM 'data.xml'>]><t><string id='a'>&x;</string></t>";
    says(&string_or_message(external), &["&x; is not one of XML's own"]);
    says(&string_or_message(&b"<a>".repeat(1_000_000)), &["never closed"]);
}

#[test]
fn packed_forms() {
    let place = Place::new();
    place.ok(r#"
        cp -R "$PROJECT/examples/army" tree
        ppak pack whole.tre tree
        mkdir index game
        packages='<packageFiles><file id="p" path="resources.pak"/></packageFiles>'
        sed "s|<dataFiles>|$packages&|" tree/resources.xml >index/resources.xml
        rm tree/resources.xml
        ppak pack game/resources.pak tree
        ppak pack game/resources.rif index"#);
    place.put("game/images/badge.txt", "loose");
    for (path, badge) in [
        ("game/resources.xml", "loose"),
        ("game/resources.rif", "loose"),
        ("game", "loose"),
        ("whole.tre", "[x]\n"),
        ("whole/resources.xml", "[x]\n"),
    ] {
        let manager = manager_at(&place.path(path)).unwrap();
        manager.acquire(b"unitInfantry").unwrap();
        assert_eq!(manager.text(b"textUnits/onFoot").unwrap(), c"on foot", "{path}");
        assert_eq!(manager.lookup(b"badge").unwrap().read(9).unwrap(), badge.as_bytes(), "{path}");
    }
    let error = manager_at(&place.path("tree/resources.xml")).err().unwrap();
    says(&error.to_string(), &["resources.xml: No such file"]);
}

#[test]
#[ignore = "needs the public samples beside the checkout"]
fn the_public_trees_load_as_their_tables_say() {
    for name in ["demo-2011", "engine-2013", "racetrack-2013", "tbs-2011"] {
        let dir = project("../shared/samples/public/tetragon").join(name);
        let manager = manager_at(&dir.join("resources.xml")).unwrap();
        let rows = table(&dir.join("expected.tsv"));
        let ids: BTreeSet<_> = rows.iter().map(|row| &row[0]).collect();
        assert_eq!(manager.count(), ids.len());
        for row in &rows {
            check_row(&manager, row);
        }
    }
}

/// Holds a resource against its row of a public tree's table.
fn check_row(manager: &Manager, row: &[String]) {
    let [id, family, path, in_text, dangling, in_attributes, kind, collection, state] = row else { panic!("{row:?}") };
    let (own_family, own_kind) = manager.describe(id.as_bytes()).unwrap();
    let section = match own_family {
        Family::Entity => "entities".into(),
        Family::List => "lists".into(),
        other => format!("{other:?}").to_lowercase(),
    };
    assert_eq!(&section, family, "{id}");
    assert_eq!(own_kind.to_str().unwrap(), kind, "{id}");
    assert_eq!(manager.path(id.as_bytes()).unwrap(), path.as_bytes(), "{id}");
    assert_eq!(manager.acquire(id.as_bytes()).is_ok(), state == "ok", "{id}");
    if !collection.is_empty() {
        let mut members = manager.members(collection.as_bytes()).unwrap();
        assert!(members.any(|member| member.to_bytes() == id.as_bytes()), "{id}");
    }

    let references = manager.references(id.as_bytes()).unwrap_or_default();
    let joined = |is_wanted: &dyn Fn(&&Reference) -> bool| {
        let texts: BTreeSet<_> = references.iter().filter(is_wanted).map(|reference| reference.text).collect();
        Vec::from_iter(texts).join(",")
    };
    let is_reported = |reference: &&Reference| {
        let message = format!("{} is not in the index", reference.resource());
        manager.problems().iter().any(|problem| problem.message.to_bytes() == message.as_bytes())
    };
    assert_eq!(&joined(&|reference| !reference.is_attribute), in_text, "{id}");
    assert_eq!(&joined(&|reference| reference.is_attribute), in_attributes, "{id}");
    assert_eq!(&joined(&is_reported), dangling, "{id}");
}
