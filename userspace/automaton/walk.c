#include "automaton/walk.h"

#include "base/memory.h"

struct walk {
    bool *reached;
    uint16_t *queue;
    size_t count;
};

static inline void reach(struct walk *walk, uint16_t position)
{
    if (!walk->reached[position]) {
        walk->reached[position] = true;
        walk->queue[walk->count++] = position;
    }
}

void ef_tables_walk(const struct ef_tables *tables, uint32_t start, uint32_t avoided_class,
                    bool *reached)
{
    EF_FREE uint16_t *queue = ef_resize(NULL, tables->states + tables->verdicts, sizeof(*queue));
    struct walk walk = {reached, queue, 0};
    const uint32_t classes = tables->classes;

    reach(&walk, (uint16_t)start);
    for (size_t done = 0; done < walk.count; done++) {
        uint32_t state = queue[done];

        if (state < ef_tables_dense_states(tables)) {
            const uint16_t *row = &tables->cells[(size_t)state * classes];

            for (uint32_t class = 0; class < classes; class ++) {
                if (!reached[row[class]] && class != avoided_class)
                    reach(&walk, row[class]);
            }
        } else if (state < tables->states) {
            const struct ef_sparse_state *sparse = ef_tables_sparse(tables, state);

            reach(&walk, sparse->fallback);
            for (size_t i = 0; i < EF_SPARSE_CLASSES; i++) {
                if (sparse->classes[i] != avoided_class)
                    reach(&walk, sparse->targets[i]);
            }
        }
    }
}
