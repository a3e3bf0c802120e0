/* Non-maximum suppression. Candidates wait in a heap, so only those that come up are ordered. */
#include "cpu/jobs.h"
#include "ir/searches.h"

#include <math.h>

typedef struct {
    float score;
    int position;
    int compared; /* with this many of the kept boxes */
} candidate;

typedef struct {
    float low[2], high[2], area;
} box;

typedef struct {
    float most_overlap, least_score, softness;
    candidate *heap;
    box *kept;
} suppression;

static float smaller(float a, float b) { return b < a ? b : a; }
static float larger(float a, float b) { return a < b ? b : a; }

/* Either pair of opposite corners may be given. */
static box box_of(const float *corners)
{
    box b = {.area = 1};
    for (int axis = 0; axis < 2; axis++) {
        b.low[axis] = smaller(corners[axis], corners[axis + 2]);
        b.high[axis] = larger(corners[axis], corners[axis + 2]);
        b.area *= b.high[axis] - b.low[axis];
    }
    return b;
}

/* Their intersection over their union. */
static float overlap(const box *a, const box *b)
{
    float shared = 1;
    for (int axis = 0; axis < 2; axis++) {
        float side = smaller(a->high[axis], b->high[axis]) - larger(a->low[axis], b->low[axis]);
        if (side <= 0) return 0;
        shared *= side;
    }
    return shared / (a->area + b->area - shared);
}

#define COMES_FIRST(a, b)                                                                          \
    ((a).score != (b).score ? (a).score > (b).score : (a).position < (b).position)

static void sift_down(candidate *heap, int count, int at)
{
    candidate moving = heap[at];
    while (at < count / 2) {
        int child = 2 * at + 1;
        if (child + 1 < count && COMES_FIRST(heap[child + 1], heap[child])) child++;
        if (COMES_FIRST(moving, heap[child])) break;
        heap[at] = heap[child];
        at = child;
    }
    heap[at] = moving;
}

/* Its score once it has met the kept boxes that are new to it; -infinity if one removes it. */
static float lowered_score(const suppression *s, candidate next, const box *own, int kept)
{
    for (int at = kept; at-- > next.compared && next.score > s->least_score;) {
        float share = overlap(own, &s->kept[at]);
        if (s->softness > 0)
            next.score *= expf(-0.5F / s->softness * share * share);
        else if (!(share <= s->most_overlap))
            return -INFINITY;
    }
    return next.score;
}

static void suppress_lane(const km_job *job, const suppression *s, const float *boxes, size_t lane)
{
    int length = km_dim(job->inputs[KM_BOX_SCORES], 1), most = km_dim(job->outputs[0], 1);
    const float *scores = (const float *)job->inputs[KM_BOX_SCORES]->data + lane * length;
    int32_t *positions = (int32_t *)job->outputs[0]->data + lane * most;
    float *kept_scores = (float *)job->outputs[1]->data + lane * most;
    candidate *heap = s->heap;
    int waiting = 0, kept = 0;
    for (int at = 0; at < length; at++)
        if (scores[at] > s->least_score) heap[waiting++] = (candidate){scores[at], at};
    for (int at = waiting / 2; at-- > 0;) sift_down(heap, waiting, at);

    while (waiting && kept < most) {
        candidate next = heap[0];
        box own = box_of(boxes + 4 * (size_t)next.position);
        float score = lowered_score(s, next, &own, kept);
        if (score == next.score) {
            s->kept[kept] = own;
            positions[kept] = next.position;
            kept_scores[kept++] = score;
        }
        bool waits_again = score != next.score && score > s->least_score;
        heap[0] = waits_again ? (candidate){score, next.position, kept} : heap[--waiting];
        sift_down(heap, waiting, 0);
    }
    ((int32_t *)job->outputs[2]->data)[lane] = kept;
    for (; kept < most; kept++) {
        positions[kept] = 0;
        kept_scores[kept] = -INFINITY;
    }
}

static void prepare_suppress(km_program *p, km_job *job)
{
    (void)p;
    km_shape room =
        KM_SHAPE(km_dim(job->inputs[KM_BOX_SCORES], 1), sizeof(candidate) + sizeof(box));
    job->scratch_bytes = km_tensor_bytes(KM_UINT8, &room);
}

static float setting(const km_job *job, int input) { return *(float *)job->inputs[input]->data; }

static void run_suppress(km_job *job)
{
    const km_value *boxes = job->inputs[KM_BOXES];
    size_t lanes = km_dim(job->inputs[KM_BOX_SCORES], 0), length = km_dim(boxes, 1);
    suppression s = {
        .most_overlap = setting(job, KM_MOST_OVERLAP),
        .least_score = setting(job, KM_LEAST_SCORE),
        .softness = setting(job, KM_SOFTNESS),
        .heap = job->scratch,
        .kept = (box *)((candidate *)job->scratch + length),
    };
    if (!(s.most_overlap >= 0 && s.most_overlap <= 1))
        km_fail(KM_BAD_INPUT, "iou_threshold is %g, and must be from 0 to 1.",
                (double)s.most_overlap);
    if (!(s.softness >= 0))
        km_fail(KM_BAD_INPUT, "soft_nms_sigma is %g, and must not be negative.",
                (double)s.softness);
    for (size_t lane = 0; lane < lanes; lane++) {
        size_t group = lane / (lanes / km_dim(boxes, 0));
        suppress_lane(job, &s, (const float *)boxes->data + group * length * 4, lane);
    }
}

static const km_cpu_primitive PRIMITIVES[] = {
    {KM_SUPPRESS, run_suppress, prepare_suppress},
    {0},
};
const km_feature km_cpu_suppress = {km_cpu_role, PRIMITIVES};
