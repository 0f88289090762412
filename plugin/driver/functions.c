// The passes that list, select and rename a module's functions, so that a build tool need not
// read the module itself.
#include "plugin/driver/passes.h"

#include "plugin/driver/guarded.h"
#include "plugin/ir/function.h"
#include "plugin/ir/resources.h"
#include <jansson.h>
#include <mlir-c/BuiltinAttributes.h>
#include <string.h>

enum { ListVersion = 1 };

static const OptionSpec fileOption = {"file", OptionText, "", "Path of the JSON list"};
static const OptionSpec nameOption = {"name", OptionText, "main", "The function to keep public"};
static const OptionSpec namesOption = {
    "names", OptionText, "",
    "The functions' new names in order, between commas; an empty one keeps the old"};

// Printing escapes whatever is not ASCII, so the text is always valid in JSON.
static json_t *printedAttribute(MlirOperation op, const char *name) {
  Text text = {0};
  if (hasAttribute(op, name))
    mlirAttributePrint(opAttribute(op, name), textAppendCallback, &text);
  json_t *string = text.length ? json_string(textString(&text)) : json_null();
  textFree(&text);
  return string;
}

static json_t *describeFunction(MlirOperation function) {
  bool defined = !mlirBlockIsNull(bodyOf(function));
  return json_pack("{sososbsbso}", "name", printedAttribute(function, "sym_name"), "type",
                   printedAttribute(function, "function_type"), "defined", defined, "public",
                   defined && isPublic(function), "interface",
                   printedAttribute(function, "tensormorph.interface"));
}

static json_t *placeOf(Arena *arena, MlirOperation op) {
  Text text = {0};
  describeLocation(arena, mlirOperationGetLocation(op), &text);
  json_t *place = json_string(textString(&text));
  textFree(&text);
  return place ? place : json_string("unknown");
}

static bool listFunctions(Arena *arena, PassInstance *pass, MlirOperation module) {
  OpList ops = collectOps(arena, module, NULL);
  json_int_t weights = distinctConstantBytes(arena, module);
  json_t *functions = json_array(), *elided = json_array();
  for (int i = 0; i < ops.count; i++) {
    if (opIs(ops.items[i], "func.func"))
      json_array_append_new(functions, describeFunction(ops.items[i]));
    else if (lacksData(ops.items[i]))
      json_array_append_new(elided, placeOf(arena, ops.items[i]));
  }
  json_t *document =
      json_pack("{sssisososI}", "format", "tensormorph-functions", "version", ListVersion,
                "functions", functions, "elided", elided, "weight_bytes", weights);
  const char *path = optionText(pass, &fileOption);
  bool written = document && json_dump_file(document, path, JSON_INDENT(1)) == 0;
  json_decref(document);
  return written || failToWrite(mlirOperationGetLocation(module), "file", path);
}

static bool failToFind(MlirOperation module, const OpList *functions, const char *name) {
  Text known = {0};
  for (int i = 0; i < functions->count; i++)
    if (isPublic(functions->items[i]))
      textFormat(&known, "%s%s", known.length ? ", " : "", symbolName(functions->items[i]).data);
  fail(mlirOperationGetLocation(module), "the model has no function %s (public functions: %s)",
       name, known.length ? textString(&known) : "none");
  textFree(&known);
  return false;
}

static bool selectFunction(Arena *arena, PassInstance *pass, MlirOperation module) {
  OpList functions = definedFunctions(arena, module);
  const char *name = optionText(pass, &nameOption);
  int chosen = functions.count - 1;
  while (chosen >= 0 && !mlirStringRefEqual(symbolName(functions.items[chosen]), stringRef(name)))
    chosen--;
  if (chosen < 0)
    return failToFind(module, &functions, name);
  for (int i = 0; i < functions.count; i++)
    setAttribute(functions.items[i], "sym_visibility",
                 mlirStringAttrGet(mlirOperationGetContext(module),
                                   stringRef(i == chosen ? "public" : "private")));
  return hostRunPipeline(pass, module, "symbol-dce");
}

static bool renameFunction(MlirOperation function, MlirStringRef name) {
  MlirOperation module = parentOf(function);
  MlirSymbolTable symbols = mlirSymbolTableCreate(module);
  bool taken = !mlirOperationIsNull(mlirSymbolTableLookup(symbols, name));
  mlirSymbolTableDestroy(symbols);
  if (taken || mlirLogicalResultIsFailure(
                   mlirSymbolTableReplaceAllSymbolUses(symbolName(function), name, module)))
    return fail(mlirOperationGetLocation(function), "names: this function cannot become '%.*s'",
                (int)name.length, name.data);
  setAttribute(function, "sym_name", mlirStringAttrGet(mlirOperationGetContext(module), name));
  return true;
}

static bool renameFunctions(Arena *arena, PassInstance *pass, MlirOperation module) {
  OpList functions = collectOps(arena, module, "func.func");
  const char *rest = optionText(pass, &namesOption);
  for (int i = 0; *rest; i++) {
    if (i == functions.count)
      return fail(mlirOperationGetLocation(module), "names: there are only %d function(s)", i);
    MlirStringRef name = mlirStringRefCreate(rest, strcspn(rest, ","));
    if (name.length > 0 && !renameFunction(functions.items[i], name))
      return false;
    rest += name.length + (rest[name.length] == ',');
  }
  return true;
}

static const PassSpec passes[] = {
    {.name = "tensormorph-list-functions",
     .summary = "Write the functions' names and types, and the size of the weights, as JSON",
     .options = (const OptionSpec *const[]){&fileOption, NULL},
     .run = runWork,
     .data = &(const Work){listFunctions, true}},
    {.name = "tensormorph-select-function",
     .summary = "Keep one function, with what it calls",
     .options = (const OptionSpec *const[]){&nameOption, NULL},
     .run = runWork,
     .data = &(const Work){selectFunction, true}},
    {.name = "tensormorph-rename-functions",
     .summary = "Rename functions, and the references to them",
     .options = (const OptionSpec *const[]){&namesOption, NULL},
     .run = runWork,
     .data = &(const Work){renameFunctions, true}},
};

void registerFunctionPasses(void) {
  for (int i = 0; i < COUNT_OF(passes); i++)
    hostRegisterPass(&passes[i]);
}
