//! The resource manager: counts, untidy trees, and `ppak check`.

mod common;

use common::*;
use ppfile::resources::tetragon::{Family, Manager, Object, ProblemKind};
use ppfile::resources::{Options, ResourceSet};
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex};

fn manager_at(index: &Path) -> ppfile::Result<Box<Manager>> {
    let ResourceSet::Tetragon(manager) = ResourceSet::open(&bytes_of(index), &Options::default())? else {
        panic!("a game")
    };
    Ok(manager)
}

/// A tree of data resources `n0`, `n1`, ... with these references, and `more` in its index.
fn tree(edges: &[Vec<String>], more: &str) -> (Place, Box<Manager>) {
    let (place, numbered) = (Place::new(), edges.iter().enumerate());
    let entries: String = (0..edges.len()).map(|number| format!("<resource id='n{number}'/>")).collect();
    let references =
        |targets: &[String]| targets.iter().map(|target| format!("<toID>{target}</toID>")).collect::<String>();
    let definitions: String =
        numbered.map(|(number, targets)| format!("\n<node id='n{number}'>{}</node>", references(targets))).collect();
    place.put("data.xml", format!("<data>{definitions}</data>"));
    let group = format!("<data><group id='all' type='Node' fileID='f'>{entries}</group></data>");
    place.put(
        "resources.xml",
        format!("<resources><dataFiles><file id='f' path='data.xml'/></dataFiles>{group}{more}</resources>"),
    );
    let manager = manager_at(&place.path("resources.xml")).unwrap();
    (place, manager)
}

fn edges<const N: usize>(lists: [&str; N]) -> Vec<Vec<String>> {
    lists.iter().map(|list| list.split_whitespace().map(String::from).collect()).collect()
}

fn counts(manager: &Manager, nodes: usize) -> Vec<u32> {
    (0..nodes).map(|number| manager.refcount(format!("n{number}").as_bytes())).collect()
}

#[test]
fn counts_follow_their_definition_on_random_graphs() {
    for seed in 0..200 {
        let mut random = fastrand::Rng::with_seed(seed);
        let nodes = random.usize(1..14);
        let graph: Vec<Vec<usize>> =
            (0..nodes).map(|_| (0..random.usize(..4)).map(|_| random.usize(..nodes)).collect()).collect();
        let named: Vec<_> =
            graph.iter().map(|targets| targets.iter().map(|target| format!("n{target}")).collect()).collect();
        let ((_place, manager), mut acquired) = (tree(&named, ""), vec![0u32; nodes]);
        for _ in 0..60 {
            let node = random.usize(..nodes);
            if random.u8(..3) == 0 {
                manager.acquire(format!("n{node}").as_bytes()).map(|()| acquired[node] += 1).unwrap();
            } else {
                assert_eq!(manager.release(format!("n{node}").as_bytes()).is_ok(), acquired[node] > 0);
                acquired[node] = acquired[node].saturating_sub(1);
            }
            let mut loaded: BTreeSet<_> = (0..nodes).filter(|&node| acquired[node] > 0).collect();
            (0..nodes).for_each(|_| loaded.extend(loaded.clone().iter().flat_map(|&node| &graph[node])));
            let expected = (0..nodes).map(|node| {
                acquired[node] + loaded.iter().filter(|&&other| graph[other].contains(&node)).count() as u32
            });
            assert_eq!(counts(&manager, nodes), expected.collect::<Vec<_>>(), "seed {seed}");
        }
    }
}

#[test]
fn a_ring_of_100_000_needs_no_deep_stack() {
    const NODES: usize = 100_000;
    let (_place, manager) =
        tree(&(0..NODES).map(|number| vec![format!("n{}", (number + 1) % NODES)]).collect::<Vec<_>>(), "");
    // Each parser even asks for the next one's object.
    manager.register_parser(
        b"node",
        Arc::new(|manager, _, node| Some(Arc::new(manager.object(node.property("toID")?.text().as_bytes()).is_ok()))),
    );
    manager.acquire(b"n0").unwrap();
    assert!(manager.object(b"n99999").is_ok() && counts(&manager, 2) == [2, 1] && manager.check().len() == 1);
    manager.release(b"n0").unwrap();
    assert_eq!(manager.refcount(b"n99999"), 0);
}

#[test]
fn collections_substitutions_and_preload() {
    let more = "<preload><resource id='n3'/></preload>
        <substitutions><substitution id='hero'><resource id='n0'/><resource id='n1'/></substitution></substitutions>";
    let (_place, manager) = tree(&edges(["", "", "hero", ""]), more);
    let step = |change: fn(&Manager, &[u8]) -> ppfile::Result<()>, id: &str| {
        change(&manager, id.as_bytes()).map(|()| counts(&manager, 4)).unwrap()
    };
    assert_eq!(step(Manager::acquire, "hero"), [0, 1, 0, 1]);
    assert_eq!(step(Manager::acquire, "n0"), [1, 1, 0, 1]);
    assert_eq!(step(Manager::acquire, "n2"), [2, 1, 1, 1]);
    assert_eq!(step(Manager::release, "hero"), [2, 0, 1, 1]);
    assert_eq!(step(Manager::acquire, "all"), [3, 1, 2, 2]);
    assert_eq!(step(Manager::release, "all"), [2, 0, 1, 1]);
    assert!(manager.release(b"all").is_err() && manager.refcount(b"all") == 0);
}

struct Noted(String, Arc<Mutex<Vec<String>>>);

impl Drop for Noted {
    fn drop(&mut self) {
        self.1.lock().unwrap().push(format!("-{}", self.0));
    }
}

#[test]
fn parsers_run_in_order_and_may_refuse() {
    let ((_place, manager), log) = (tree(&edges(["n1 n2", "", "n3", ""]), ""), Arc::new(Mutex::new(Vec::new())));
    let shared = log.clone();
    manager.register_parser(
        b"NODE",
        Arc::new(move |_, id, _| {
            let id = id.to_str().unwrap().to_string();
            shared.lock().unwrap().push(format!("+{id}"));
            (id != "n2").then(|| Arc::new(Noted(id, shared.clone())) as Object)
        }),
    );
    assert!(manager.acquire(b"n2").is_err() && counts(&manager, 4) == [0; 4]);
    manager.acquire(b"n0").unwrap();
    assert!(manager.acquire(b"n2").is_err() && counts(&manager, 4) == [1, 1, 0, 0]);
    assert_eq!(manager.problems()[0].kind, ProblemKind::Rejected);
    drop(manager);
    assert_eq!(log.lock().unwrap().join(" "), "+n3 +n2 -n3 +n1 +n3 +n2 -n3 +n0 -n0 -n1");
}

#[test]
fn parsers_on_two_threads_can_need_each_other() {
    let ((_place, manager), both) = (tree(&edges(["", ""]), ""), std::sync::Barrier::new(2));
    manager.register_parser(
        b"node",
        Arc::new(move |manager, id, _| {
            both.wait();
            manager.acquire(if id == c"n0" { b"n1" } else { b"n0" }).ok().map(|()| Arc::new(()) as Object)
        }),
    );
    std::thread::scope(|scope| {
        [b"n0", b"n1"].map(|id| scope.spawn(|| manager.acquire(id).unwrap())).map(|thread| thread.join().unwrap())
    });
    assert_eq!(counts(&manager, 2), [2, 2]);
}

#[test]
fn an_untidy_tree_stays_usable() {
    let more = "\n<media><image><resource id='gone' path='gone.png'/><resource id='out' path='../data.xml'/></image></media>
        <dataFiles><file id='b' path='bad.xml'/></dataFiles>
        <lists><group type='L' fileID='b'><resource id='bad'/></group><group type='L' fileID='f'><resource id='vague'/></group></lists>
        <text><resource id='t'><locale lang='en' path='en.xml'/><locale lang='de' path='de.xml'/></resource></text>";
    let (place, manager) = tree(&edges(["ghost gone out bad vague t/none n1", "n0"]), more);
    place.put_all(
        ".",
        &files([
            ("bad.xml", b"<data>\n<list id='bad'>\n</data>"),
            ("en.xml", b"<t>\n<string id='a'>A</string></t>"),
            ("de.xml", b"<t/>"),
        ]),
    );
    for broken in ["gone", "out", "bad", "vague"] {
        assert!(manager.acquire(broken.as_bytes()).is_err() && manager.refcount(broken.as_bytes()) == 0);
    }
    manager.acquire(b"n0").unwrap();
    assert_eq!(
        (counts(&manager, 2), manager.refcount(b"t"), manager.refcount(b"gone"), manager.problems().len()),
        (vec![2, 1], 1, 0, 6)
    );
    let report = place.exits(1, "ppak check resources.xml");
    says(
        &report,
        &[
            "bad.xml:3: error: not well-formed XML",
            "data.xml:2: error: n0: ghost is not in the index [dangling-reference]",
            "data.xml:2: error: n0: t has no none [dangling-item]",
            "data.xml:2: warning: n0: these refer to each other: n0, n1 [cycle]",
            "en.xml:2: warning: t: a is not translated into de [untranslated]",
            "resources.xml:2: error: out: ../data.xml: refused",
            "gone.png: No such file or directory [missing-file]",
            "no element has the id vague [undefined]",
        ],
    );
    assert_eq!(place.json("ppak check --json resources.xml")["problems"].as_array().unwrap().len(), 8);
    says(&place.ok("ppak check --dot ."), &["digraph", "\"n0\" -> \"n1\";", "\"n0\" -> \"ghost\" [color=red];"]);
}

#[test]
fn xml_as_people_save_it() {
    let (place, _) = tree(&[], "<text><resource id='t'><locale lang='EN' path='text\\en.xml'/></resource></text>");
    let text = |bytes: &[u8]| {
        place.put("text/en.xml", bytes);
        let manager = manager_at(&place.path("resources.xml")).unwrap();
        manager
            .acquire(b"t")
            .and_then(|()| manager.text(b"t/a"))
            .map_or_else(|error| error.to_string(), |text| text.to_str().unwrap().into())
    };
    let clean = "<t>\n<string id='a'>café\n  au <b>lait</b>&#33;</string></t>";
    let utf16: Vec<u8> = format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let latin1 = |head: &str| format!("{head}{clean}").chars().map(|letter| letter as u8).collect::<Vec<_>>();
    let crlf = format!("\u{feff}\r\n<?xml version='1.0'?><!DOCTYPE t>{}", clean.replace('\n', "\r\n"));
    for bytes in [
        clean.as_bytes(),
        crlf.as_bytes(),
        clean.replace('\n', "\r").as_bytes(),
        &utf16,
        &latin1("<?xml version='1.0' encoding='ISO-8859-1'?>"),
    ] {
        assert_eq!(text(bytes), "café au <b>lait</b>!");
    }
    says(&text(&latin1("")), &["en.xml: line 2", "not valid UTF-8"]);
    says(
        &text(b"<!DOCTYPE t [<!ENTITY x SYSTEM 'data.xml'>]><t><string id='a'>&x;</string></t>"),
        &["&x; is not one of XML's own"],
    );
    says(&text(&b"<a>".repeat(1_000_000)), &["never closed"]);
}

#[test]
fn packed_forms() {
    let place = Place::new();
    place.ok(r#"cp -R "$PROJECT/examples/army" tree; mkdir index game
        sed 's|<dataFiles>|<packageFiles><file id="p" path="resources.pak"/></packageFiles>&|' tree/resources.xml >index/resources.xml
        ppak pack whole.tre tree; rm tree/resources.xml; ppak pack game/resources.pak tree; ppak pack game/resources.rif index"#);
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
        assert_eq!(
            (manager.text(b"textUnits/onFoot").unwrap(), manager.lookup(b"badge").unwrap().read(9).unwrap()),
            (c"on foot", badge.into())
        );
    }
    says(&manager_at(&place.path("tree/resources.xml")).err().unwrap().to_string(), &["resources.xml: No such file"]);
}

#[test]
fn the_public_trees_load_as_their_tables_say() {
    let Some(trees) = public_samples("tetragon") else { return };
    for name in ["demo-2011", "engine-2013", "racetrack-2013", "tbs-2011"] {
        let (manager, rows) = (
            manager_at(&trees.join(name).join("resources.xml")).unwrap(),
            table(&trees.join(name).join("expected.tsv")),
        );
        assert_eq!(manager.count(), rows.iter().map(|row| &row[0]).collect::<BTreeSet<_>>().len());
        for row in &rows {
            let [id, family, path, refs, dangling, attributes, kind, collection, state] = &row[..] else {
                panic!("{row:?}")
            };
            let (own_family, own_kind) = manager.describe(id.as_bytes()).unwrap();
            let families = [(Family::Entity, "entities"), (Family::List, "lists")];
            let own_family = families
                .iter()
                .find(|pair| pair.0 == own_family)
                .map_or(format!("{own_family:?}").to_lowercase(), |pair| pair.1.into());
            assert_eq!(
                (&own_family, own_kind.to_str().unwrap(), manager.path(id.as_bytes()).unwrap()),
                (family, &kind[..], path.as_bytes())
            );
            assert_eq!(manager.acquire(id.as_bytes()).is_ok(), state == "ok", "{row:?}");
            assert!(
                collection.is_empty()
                    || manager.members(collection.as_bytes()).unwrap().any(|member| member.to_bytes() == id.as_bytes())
            );
            let references = manager.references(id.as_bytes()).unwrap_or_default();
            let joined = |wanted: &dyn Fn(bool, &str) -> bool| {
                let chosen = references.iter().filter(|reference| wanted(reference.is_attribute, reference.resource()));
                chosen
                    .map(|reference| reference.text)
                    .collect::<BTreeSet<_>>()
                    .into_iter()
                    .collect::<Vec<_>>()
                    .join(",")
            };
            let is_reported = |target: &str| {
                manager
                    .problems()
                    .iter()
                    .any(|problem| problem.message.to_str().unwrap() == format!("{target} is not in the index"))
            };
            let found = [
                joined(&|is_attribute, _| !is_attribute),
                joined(&|_, target| is_reported(target)),
                joined(&|is_attribute, _| is_attribute),
            ];
            assert_eq!(found.each_ref(), [refs, dangling, attributes], "{id}");
        }
    }
}
