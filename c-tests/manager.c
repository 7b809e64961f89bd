/* The resource manager, on the tree in examples/army. tests/tetragon.rs covers the graph and untidy trees. */
#include "check.h"

#include <pthread.h>
#include <stdatomic.h>

static const char *name_of(ResSet *set, const char *unit) {
    ResTarget target;
    const ResElement *name = res_property(res_element(set, unit), "nameID");
    return res_follow(set, name, &target) == 0 ? target.text : NULL;
}

static void references_load_and_unload(ResSet *set) {
    CHECK(!res_text(set, "textUnits/nameInfantryUnit"));
    CHECK(res_acquire(set, "unitInfantry") == 0);
    CHECK(res_refcount(set, "unitInfantry") == 1);
    CHECK(res_refcount(set, "movementTypes") == 1);
    CHECK(res_refcount(set, "textUnits") == 2);
    CHECK(res_acquire(set, "unitTank") == 0);
    CHECK(res_acquire(set, "unitTank") == 0);
    CHECK(res_refcount(set, "movementTypes") == 2);
    FAILS(res_release(set, "movementTypes"), -1, EINVAL);
    FAILS(res_acquire(set, "nobody"), -1, ENOENT);
    CHECK(res_release(set, "unitTank") == 0);
    CHECK(res_release(set, "unitTank") == 0);
    CHECK(res_release(set, "unitInfantry") == 0);
    CHECK(res_refcount(set, "movementTypes") == 0);
    CHECK(res_refcount(set, "textUnits") == 0);
    CHECK(!res_element(set, "unitTank"));
}

static void each_string_falls_back(ResSet *set) {
    CHECK(res_acquire(set, "units") == 0);
    CHECK(same(res_member(set, "units", 1), "unitTank"));
    CHECK(!res_member(set, "units", 2));
    const char *english = name_of(set, "unitInfantry");
    CHECK(same(english, "Infantry"));
    CHECK(res_set_locale(set, "de_AT.UTF-8") == 0);
    CHECK(same(name_of(set, "unitInfantry"), "J\xc3\xa4ger"));
    CHECK(same(name_of(set, "unitTank"), "Panzer"));
    CHECK(same(res_text(set, "textUnits/motto"), "Onward,<br/>ever onward & up"));
    CHECK(same(english, "Infantry"));
    CHECK(!res_text(set, "textUnits/absent"));
    CHECK(res_set_locale(set, "fr") == 0);
    CHECK(same(name_of(set, "unitTank"), "Tank"));
    FAILS(res_set_locale(set, "../x"), -1, EINVAL);
}

static void families_need_no_xml_parser(ResSet *set) {
    ResTarget target;
    ResInfo info;
    double number = 0;
    int flag = 0, line = 0;
    const ResElement *unit = res_element(set, "unitInfantry");
    const ResElement *stats = res_component(unit, "stats");
    CHECK(res_family(set, "unitInfantry") == RES_FAMILY_ENTITY);
    CHECK(same(res_type(set, "unitInfantry"), "Unit"));
    CHECK(res_element_next(res_component(unit, NULL)) == stats);
    CHECK(!res_element_next(stats));
    CHECK(same(res_element_attribute_at(stats, 0), "classID"));
    CHECK(res_element_number(res_property(stats, "strength"), &number) == 0);
    CHECK(number == 6);
    CHECK(strstr(res_element_file(stats, &line), "units.xml"));
    CHECK(line == 10);
    CHECK(res_follow(set, res_property(unit, "movementTypeID"), &target) == 0);
    CHECK(target.family == RES_FAMILY_LIST);
    CHECK(target.element == res_element(set, "movementTypes/onFoot"));
    CHECK(same(res_element_attribute(target.element, "id"), "onFoot"));
    CHECK(same(res_element_text(res_property(res_dataset(target.element, "terrain"), "hills")), "-1"));
    CHECK(res_follow(set, res_property(unit, "badgeID"), &target) == 0);
    CHECK(same(target.id, "badge"));
    CHECK(!target.element);
    CHECK(res_lookup(set, "badge", &info) == 0);
    CHECK(info.size == 4);
    CHECK(reads(res_fopen(set, "badge"), "[x]\n"));
    CHECK(res_family(set, "map") == RES_FAMILY_XML);
    CHECK(reads(res_fopen(set, "map"), "<map width=\"8\"/>\n"));
    CHECK(res_element_number(res_setting(set, "background"), &number) == 0);
    CHECK(number == 0x102030);
    CHECK(res_element_boolean(res_setting(set, "fog"), &flag) == 0);
    CHECK(flag);
    CHECK(same(res_element_text(res_setting(set, "title")), "Small Army"));
    FAILS(res_element_number(res_setting(set, "title"), &number), -1, EINVAL);
    CHECK(!res_element_text(res_property(res_component(unit, "absent"), "x")));
    CHECK(res_release(set, "units") == 0);
}

static atomic_int parsed, destroyed;

static void *parse_banner(void *user, ResSet *set, const char *id, const ResElement *definition) {
    CHECK(user == &parsed);
    CHECK(same(id, "banner"));
    CHECK(res_refcount(set, res_element_attribute(definition, "imageID")) == 1);
    CHECK(res_acquire(set, "textUnits") == 0);
    CHECK(!res_data(set, id));
    usleep(20000);
    parsed++;
    return set;
}

static void destroy_banner(void *user, void *set) {
    CHECK(user == &parsed);
    CHECK(res_release(set, "textUnits") == 0);
    destroyed++;
}

static void *acquire_banner(void *set) {
    CHECK(res_acquire(set, "banner") == 0);
    CHECK(res_data(set, "banner") == set);
    return NULL;
}

static void a_parser_runs_once(ResSet *set) {
    pthread_t threads[4];
    CHECK(res_register_parser(set, "BANNER", parse_banner, destroy_banner, &parsed) == 0);
    for (int i = 0; i < 4; i++) CHECK(pthread_create(&threads[i], NULL, acquire_banner, set) == 0);
    for (int i = 0; i < 4; i++) CHECK(pthread_join(threads[i], NULL) == 0);
    CHECK(parsed == 1);
    CHECK(res_refcount(set, "banner") == 4);
    for (int i = 0; i < 4; i++) {
        CHECK(destroyed == 0);
        CHECK(res_release(set, "banner") == 0);
    }
    CHECK(destroyed == 1);
    CHECK(res_refcount(set, "textUnits") == 0);
    CHECK(!res_data(set, "banner"));
    CHECK(res_acquire(set, "banner") == 0);
}

static void a_packed_tree_with_a_loose_override(char **argv) {
    ResProblem problem;
    pack("army.tre", fixture(argv, "army"), PPF_PACK_DEFAULT);
    put("army/data/units.xml", "<data>\n<entity id='unitTank'>\n"
                               "<nameID>textUnits/nameTankUnit</nameID><gunID>ghost</gunID></entity></data>");
    ResSet *set = res_set_open("army/resources.xml", NULL);
    CHECK(res_problem(set, 0, &problem) == -1);
    CHECK(res_acquire(set, "unitTank") == 0);
    CHECK(same(name_of(set, "unitTank"), "Tank"));
    CHECK(res_problem(set, 0, &problem) == 0);
    CHECK(problem.kind == RES_PROBLEM_DANGLING_REFERENCE);
    CHECK(problem.line == 3);
    CHECK(same(problem.id, "unitTank"));
    CHECK(strstr(problem.file, "units.xml"));
    CHECK(strstr(problem.message, "ghost"));
    FAILS(res_acquire(set, "unitInfantry"), -1, ENOENT);
    res_set_close(set);
}

int main(int argc, char **argv) {
    CHECK(argc == 2);
    ResSet *set = res_set_open(fixture(argv, "army/resources.xml"), NULL);
    CHECK(set);
    references_load_and_unload(set);
    each_string_falls_back(set);
    families_need_no_xml_parser(set);
    a_parser_runs_once(set);
    res_set_close(set);
    CHECK(parsed == 2);
    CHECK(destroyed == 2);
    a_packed_tree_with_a_loose_override(argv);
    return 0;
}
