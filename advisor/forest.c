#include "advisor/forest.h"

#include <float.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { Leaf = -1 };

// Trees are stored breadth first, so a right child follows its left sibling.
typedef struct {
  float value; // the threshold, or a leaf's value
  int16_t feature;
  bool missingGoesLeft;
  uint32_t left;
} Node;

struct Forest {
  float baseScore;
  size_t treeCount;
  uint32_t *roots;
  uint32_t nodeCount;
  Node *nodes;
};

// The model's feature columns, as our features.
typedef struct {
  size_t count;
  int16_t features[FeatureCount];
} Columns;

typedef struct {
  size_t size;
  const json_t *left, *right, *columns, *conditions, *defaultLeft, *splitTypes;
} TreeArrays;

// The value at a dotted path of object keys, or NULL.
static const json_t *member(const json_t *value, const char *path) {
  for (;;) {
    size_t length = strcspn(path, ".");
    value = json_object_getn(value, path, length);
    if (!path[length])
      return value;
    path += length + 1;
  }
}

// XGBoost writes its parameters, numbers too, as strings.
static bool parameterIsAbove(const json_t *object, const char *path, long limit) {
  const char *text = json_string_value(member(object, path));
  return text && strtol(text, NULL, 10) > limit;
}

static bool requireName(const json_t *learner, const char *part, const char *expected,
                        AdvisorError *error) {
  const char *name = json_string_value(json_object_get(json_object_get(learner, part), "name"));
  if (!name)
    return advisorFail(error, "not an XGBoost JSON model: learner.%s.name is missing", part);
  if (strcmp(name, expected) != 0)
    return advisorFail(error, "%s is '%s'; only '%s' is supported", part, name, expected);
  return true;
}

static bool checkKind(const json_t *learner, AdvisorError *error) {
  if (!requireName(learner, "gradient_booster", "gbtree", error) ||
      !requireName(learner, "objective", "reg:squarederror", error))
    return false;
  if (member(learner, "gradient_booster.weight_drop") ||
      member(learner, "gradient_booster.model.weight_drop"))
    return advisorFail(error, "dropout weights are not supported");
  if (parameterIsAbove(learner, "learner_model_param.num_target", 1) ||
      parameterIsAbove(learner, "learner_model_param.num_class", 1))
    return advisorFail(error, "the model has several targets; one is needed");
  return true;
}

static bool readFloat(const json_t *number, float *value) {
  if (!json_is_number(number) || fabs(json_number_value(number)) > FLT_MAX)
    return false;
  *value = (float)json_number_value(number);
  return true;
}

// The score is a string: "5E-1", or "[5E-1]" since XGBoost 3.1. Both are JSON, and Jansson, unlike
// strtof, reads them the same in every locale.
static bool readBaseScore(const json_t *learner, float *score, AdvisorError *error) {
  const char *text = json_string_value(member(learner, "learner_model_param.base_score"));
  json_t *parsed = text ? json_loads(text, JSON_DECODE_ANY, NULL) : NULL;
  bool read = readFloat(json_array_size(parsed) == 1 ? json_array_get(parsed, 0) : parsed, score);
  json_decref(parsed);
  return read || advisorFail(error, "base_score is not a string that holds one finite number");
}

static bool bindColumns(const json_t *learner, Columns *columns, AdvisorError *error) {
  const json_t *names = json_object_get(learner, "feature_names");
  columns->count = json_array_size(names);
  if (columns->count == 0)
    return advisorFail(error, "the model has no feature_names; train it on named columns");
  bool bound[FeatureCount] = {false};
  for (size_t i = 0; i < columns->count; i++) {
    const char *name = json_string_value(json_array_get(names, i));
    if (!name)
      return advisorFail(error, "feature_names[%zu] is not a string", i);
    int feature = featureNamed(name);
    if (feature < 0)
      return advisorFail(error, "unknown feature '%s'", name);
    if (bound[feature])
      return advisorFail(error, "feature '%s' is named twice", name);
    bound[feature] = true;
    columns->features[i] = (int16_t)feature;
  }
  return true;
}

static bool readArrays(const json_t *tree, TreeArrays *arrays, AdvisorError *error) {
  const struct {
    const char *key;
    const json_t **array;
  } parts[] = {
      {"left_children", &arrays->left},       {"right_children", &arrays->right},
      {"split_indices", &arrays->columns},    {"split_conditions", &arrays->conditions},
      {"default_left", &arrays->defaultLeft},
  };
  if (parameterIsAbove(tree, "tree_param.size_leaf_vector", 1))
    return advisorFail(error, "its leaves hold several targets; one is needed");
  arrays->size = json_array_size(json_object_get(tree, "left_children"));
  arrays->splitTypes = json_object_get(tree, "split_type");
  for (size_t i = 0; i < sizeof parts / sizeof *parts; i++) {
    *parts[i].array = json_object_get(tree, parts[i].key);
    size_t size = json_array_size(*parts[i].array);
    if (size == 0)
      return advisorFail(error, "%s is missing or empty", parts[i].key);
    if (size != arrays->size)
      return advisorFail(error, "%s has %zu entries for %zu nodes", parts[i].key, size,
                         arrays->size);
  }
  return true;
}

static bool readIndex(const json_t *number, size_t limit, size_t *index) {
  *index = (size_t)json_integer_value(number);
  return json_is_integer(number) && *index < limit;
}

// Reads all of a node but its children.
static bool readNode(const TreeArrays *tree, size_t id, const Columns *columns, Node *node,
                     AdvisorError *error) {
  if (json_number_value(json_array_get(tree->splitTypes, id)) != 0)
    return advisorFail(error, "node %zu is a categorical split, which is not supported", id);
  if (!readFloat(json_array_get(tree->conditions, id), &node->value))
    return advisorFail(error, "the value of node %zu is not a finite float32", id);
  node->feature = Leaf;
  if (json_integer_value(json_array_get(tree->left, id)) == Leaf)
    return true;

  size_t column = 0;
  if (!readIndex(json_array_get(tree->columns, id), columns->count, &column))
    return advisorFail(error, "the feature index of node %zu is out of range", id);
  node->feature = columns->features[column];

  const json_t *side = json_array_get(tree->defaultLeft, id);
  size_t left = json_is_true(side);
  if (!json_is_boolean(side) && !readIndex(side, 2, &left))
    return advisorFail(error, "default_left of node %zu is neither 0 nor 1", id);
  node->missingGoesLeft = left != 0;
  return true;
}

// Walks from the root, so nodes that pruning left behind are never read. `queue` and `seen` have
// one entry for each node.
static bool copyNodes(Forest *forest, const TreeArrays *tree, const Columns *columns, size_t *queue,
                      bool *seen, AdvisorError *error) {
  uint32_t root = forest->nodeCount;
  uint32_t queued = 1;
  queue[0] = 0;
  seen[0] = true;
  for (uint32_t next = 0; next < queued; next++) {
    size_t id = queue[next];
    Node *node = &forest->nodes[root + next];
    if (!readNode(tree, id, columns, node, error))
      return false;
    if (node->feature == Leaf)
      continue;
    node->left = root + queued;
    const json_t *sides[] = {tree->left, tree->right};
    for (int side = 0; side < 2; side++) {
      size_t child = 0;
      if (!readIndex(json_array_get(sides[side], id), tree->size, &child))
        return advisorFail(error, "a child index of node %zu is out of range", id);
      if (seen[child])
        return advisorFail(error, "node %zu is reached twice: the tree has a cycle", child);
      seen[child] = true;
      queue[queued++] = child;
    }
  }
  forest->roots[forest->treeCount++] = root;
  forest->nodeCount += queued;
  return true;
}

static bool appendTree(Forest *forest, const json_t *json, const Columns *columns,
                       AdvisorError *error) {
  TreeArrays tree = {0};
  if (!readArrays(json, &tree, error))
    return false;
  size_t *queue = calloc(tree.size + 1, sizeof *queue);
  bool *seen = calloc(tree.size + 1, sizeof *seen);
  bool copied = queue && seen ? copyNodes(forest, &tree, columns, queue, seen, error)
                              : advisorFail(error, "out of memory");
  free(queue);
  free(seen);
  return copied;
}

static bool readForest(Forest *forest, const json_t *learner, AdvisorError *error) {
  Columns columns = {0};
  if (!checkKind(learner, error) || !readBaseScore(learner, &forest->baseScore, error) ||
      !bindColumns(learner, &columns, error))
    return false;
  const json_t *trees = member(learner, "gradient_booster.model.trees");
  if (!json_is_array(trees))
    return advisorFail(error, "learner.gradient_booster.model.trees is missing");

  size_t treeCount = json_array_size(trees);
  size_t nodeCount = 0;
  for (size_t i = 0; i < treeCount; i++)
    nodeCount += json_array_size(json_object_get(json_array_get(trees, i), "left_children"));
  forest->roots = calloc(treeCount + 1, sizeof *forest->roots);
  forest->nodes = calloc(nodeCount + 1, sizeof *forest->nodes);
  if (!forest->roots || !forest->nodes)
    return advisorFail(error, "out of memory");

  for (size_t i = 0; i < treeCount; i++) {
    AdvisorError cause;
    if (!appendTree(forest, json_array_get(trees, i), &columns, &cause))
      return advisorFail(error, "tree %zu: %s", i, cause.message);
  }
  return true;
}

Forest *forestFromJson(const json_t *model, AdvisorError *error) {
  Forest *forest = calloc(1, sizeof *forest);
  if (!forest) {
    advisorFail(error, "out of memory");
    return NULL;
  }
  if (readForest(forest, json_object_get(model, "learner"), error))
    return forest;
  forestDestroy(forest);
  return NULL;
}

void forestDestroy(Forest *forest) {
  if (!forest)
    return;
  free(forest->roots);
  free(forest->nodes);
  free(forest);
}

// Compares and sums in float32, in tree order, as XGBoost does.
float forestPredict(const Forest *forest, const FeatureVector *features) {
  float sum = forest->baseScore;
  for (size_t tree = 0; tree < forest->treeCount; tree++) {
    const Node *node = &forest->nodes[forest->roots[tree]];
    while (node->feature != Leaf) {
      float value = features->values[node->feature];
      bool left = isnan(value) ? node->missingGoesLeft : value < node->value;
      node = &forest->nodes[node->left + !left];
    }
    sum += node->value;
  }
  return sum;
}
