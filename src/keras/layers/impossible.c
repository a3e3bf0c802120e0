/* The classes of Keras that cannot run, and why. */
#include "keras/layers/layers.h"

enum { OTHER_FRAMEWORK, OUTSIDE_GRAPH, BASE_CLASS, FEATURE_COLUMNS, CHANGING_TABLE };

static const char *const REASONS[] = {
    [OTHER_FRAMEWORK] = "wraps Python code of another framework",
    [OUTSIDE_GRAPH] = "runs a TensorFlow graph that the file does not hold",
    [BASE_CLASS] = "is a base class, whose subclasses are Python code",
    [FEATURE_COLUMNS] = "runs TensorFlow's feature columns, not Keras layers",
    [CHANGING_TABLE] = "changes its vocabulary in TensorFlow tables as it runs",
};

static km_arg refuse(km_call *call)
{
    km_fail(KM_UNSUPPORTED, "this layer %s; supply its class through customObjects",
            REASONS[call->layer->kind->variant]);
}

static const km_layer_kind LAYERS[] = {
    {"TorchModuleWrapper", refuse, OTHER_FRAMEWORK},
    {"JaxLayer", refuse, OTHER_FRAMEWORK},
    {"FlaxLayer", refuse, OTHER_FRAMEWORK},
    {"TFSMLayer", refuse, OUTSIDE_GRAPH},
    {"KerasLayer", refuse, OUTSIDE_GRAPH},
    {"Wrapper", refuse, BASE_CLASS},
    {"AbstractRNNCell", refuse, BASE_CLASS},
    {"PreprocessingLayer", refuse, BASE_CLASS},
    {"DenseFeatures", refuse, FEATURE_COLUMNS},
    {"SequenceFeatures", refuse, FEATURE_COLUMNS},
    {"DynamicEmbedding", refuse, CHANGING_TABLE},
    {"DynamicLookup", refuse, CHANGING_TABLE},
    {0},
};
const km_feature km_impossible_layers = {km_layers_role, LAYERS, "Cannot run"};
