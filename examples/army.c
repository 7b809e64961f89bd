/* Shows the infantry unit of examples/army in two languages.
 * usage: army examples/army/resources.xml */
#include <ppfile.h>

/* The string that a property refers to. */
static const char *text_of(ResSet *set, const ResElement *owner, const char *property) {
    ResTarget target;
    if (res_follow(set, res_property(owner, property), &target) != 0 || !target.text) return "?";
    return target.text;
}

static void describe(ResSet *set, const char *id) {
    const ResElement *unit = res_element(set, id);
    ResTarget movement;
    double strength = 0;
    res_element_number(res_property(unit, "strength"), &strength);
    if (res_follow(set, res_property(unit, "movementTypeID"), &movement) != 0) movement.element = NULL;
    printf("%s (%g), %s\n", text_of(set, unit, "nameID"), strength, text_of(set, movement.element, "nameID"));
}

int main(int argc, char **argv) {
    ResSet *set;
    if (argc != 2) {
        fprintf(stderr, "usage: army INDEX\n");
        return 1;
    }
    set = res_set_open(argv[1], NULL);
    /* This loads textUnits and movementTypes too. */
    if (!set || res_acquire(set, "unitInfantry") != 0) {
        fprintf(stderr, "%s\n", ppf_last_error());
        return 1;
    }
    describe(set, "unitInfantry");
    res_set_locale(set, "de");
    describe(set, "unitInfantry");
    res_release(set, "unitInfantry");
    res_set_close(set);
    return 0;
}
