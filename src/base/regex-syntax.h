/* A regular expression as a tree. */
#pragma once

#include "base/collections.h"

/* `bounds` rise, and in turn start and end the ranges of characters that it holds. */
typedef struct {
    int *bounds, count;
} km_character_set;

bool km_set_holds(const km_character_set *set, int character);

typedef enum {
    KM_TEXT_START,
    KM_TEXT_END,
    KM_LINE_START,
    KM_LINE_END,
    KM_WORD_EDGE,
    KM_NO_WORD_EDGE
} km_place;

enum { KM_UNBOUNDED = -1, KM_LONGEST_PATTERN = 1 << 16 };

typedef struct {
    enum {
        KM_ONE_OF,       /* `set` */
        KM_AT_PLACE,     /* `place` */
        KM_IN_TURN,      /* `parts` */
        KM_ALTERNATIVES, /* `parts` */
        KM_REPEATED,     /* its one part, from `least` to `most` times */
        KM_CAPTURED      /* its one part, as `group` */
    } kind;
    km_list parts;
    km_character_set set;
    km_place place;
    int least, most, group;
    bool is_lazy, may_be_empty;
} km_pattern;

km_pattern *km_parse_pattern(km_arena *arena, const km_string *text, int *group_count);
