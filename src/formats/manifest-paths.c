/* A TensorFlow.js manifest that was converted from a .keras archive, indexed as the archive is. */
#include "base/text.h"
#include "formats/store.h"

#include <string.h>

/* Notes each group on the way to a weight. Returns false if one holds the state of training. */
static bool add_groups(km_store *store, const char *path)
{
    const char *parent = NULL;
    for (const char *part = path, *end; (end = strchr(part, '/')); part = end + 1) {
        const char *name = km_arena_copy(store->arena, part, end - part);
        if (!km_equal(parent, "layers") && km_is_training_state(name)) return false;
        km_file_charge(store->file, end - path);
        km_map_set(store->arena, &store->groups, path, end - path, store);
        parent = name;
    }
    return true;
}

static void index_names(km_store *store)
{
    km_list listed = store->tensors;
    store->tensors = (km_list){0};
    store->layout = KM_BY_PATH;
    KM_EACH (km_stored, stored, listed) {
        if (!add_groups(store, stored->name)) continue;
        km_map_put(store->arena, &store->datasets, stored->name, stored);
        km_list_add(store->arena, &store->tensors, stored);
    }
}

const km_feature km_manifest_paths = {km_path_indexer_role, &(const km_path_indexer){index_names}};
