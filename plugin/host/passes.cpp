#include "plugin/host/passes.h"

#include <cstdlib>
#include <cstring>
#include <memory>
#include <mlir/CAPI/IR.h>
#include <mlir/Pass/Pass.h>
#include <mlir/Pass/PassManager.h>
#include <mlir/Pass/PassRegistry.h>
#include <string>
#include <utility>
#include <vector>

namespace {
bool defaultBool(const OptionSpec *option) { return std::strcmp(option->fallback, "true") == 0; }
int64_t defaultInteger(const OptionSpec *option) {
  return std::strtoll(option->fallback, nullptr, 10);
}
double defaultReal(const OptionSpec *option) { return std::strtod(option->fallback, nullptr); }
} // namespace

struct PassInstance final : mlir::OperationPass<> {
  PassInstance(const PassSpec *passSpec, std::shared_ptr<void> sharedState)
      : OperationPass(mlir::TypeID::getFromOpaquePointer(passSpec)), spec(passSpec),
        state(std::move(sharedState)) {
    for (const OptionSpec *const *option = spec->options; *option != nullptr; ++option) {
      switch ((*option)->kind) {
      case OptionBool:
        declare(*option, defaultBool(*option));
        break;
      case OptionInteger:
        declare(*option, defaultInteger(*option));
        break;
      case OptionReal:
        declare(*option, defaultReal(*option));
        break;
      case OptionText:
        declare(*option, std::string((*option)->fallback));
        break;
      }
    }
  }

  template <typename T> void declare(const OptionSpec *option, const T &fallback) {
    values.emplace_back(option,
                        std::make_shared<Option<T>>(*this, option->name, llvm::cl::init(fallback),
                                                    llvm::cl::desc(option->help)));
  }

  template <typename T> [[nodiscard]] const T *find(const OptionSpec *option) const {
    for (const auto &[declared, value] : values) {
      if (declared == option) {
        return &static_cast<Option<T> *>(value.get())->getValue();
      }
    }
    return nullptr;
  }

  [[nodiscard]] llvm::StringRef getName() const override { return spec->name; }
  [[nodiscard]] llvm::StringRef getArgument() const override { return spec->name; }
  [[nodiscard]] llvm::StringRef getDescription() const override { return spec->summary; }
  void getDependentDialects(mlir::DialectRegistry &registry) const override {
    if (spec->addDialects)
      spec->addDialects(wrap(&registry));
  }
  using Pass::runPipeline;

  const PassSpec *spec;
  std::shared_ptr<void> state;
  std::vector<std::pair<const OptionSpec *, std::shared_ptr<void>>> values;

protected:
  llvm::LogicalResult initialize(mlir::MLIRContext *context) override {
    return llvm::success(spec->prepare == nullptr || spec->prepare(spec, this, wrap(context)));
  }
  void runOnOperation() override {
    if (!spec->run(spec, this, wrap(getOperation()))) {
      signalPassFailure();
    }
  }
  [[nodiscard]] std::unique_ptr<mlir::Pass> clonePass() const override {
    return std::make_unique<PassInstance>(spec, state);
  }
};

void hostRegisterPass(const PassSpec *spec) {
  mlir::registerPass([spec] {
    std::shared_ptr<void> state;
    if (spec->createState != nullptr) {
      state.reset(spec->createState(), spec->destroyState);
    }
    return std::make_unique<PassInstance>(spec, state);
  });
}

bool optionBool(const PassInstance *pass, const OptionSpec *option) {
  const auto *value = pass->find<bool>(option);
  return value != nullptr ? *value : defaultBool(option);
}

int64_t optionInteger(const PassInstance *pass, const OptionSpec *option) {
  const auto *value = pass->find<int64_t>(option);
  return value != nullptr ? *value : defaultInteger(option);
}

double optionReal(const PassInstance *pass, const OptionSpec *option) {
  const auto *value = pass->find<double>(option);
  return value != nullptr ? *value : defaultReal(option);
}

const char *optionText(const PassInstance *pass, const OptionSpec *option) {
  const auto *value = pass->find<std::string>(option);
  return value != nullptr ? value->c_str() : option->fallback;
}

void *hostPassState(const PassInstance *pass) { return pass->state.get(); }

bool hostRunPipeline(PassInstance *pass, MlirOperation root, const char *pipeline) {
  mlir::OpPassManager manager(unwrap(root)->getName());
  return llvm::succeeded(mlir::parsePassPipeline(pipeline, manager)) &&
         llvm::succeeded(pass->runPipeline(manager, unwrap(root)));
}

void hostAddPipelineDialects(MlirDialectRegistry registry, const char *pipeline) {
  mlir::OpPassManager manager("builtin.module");
  if (llvm::succeeded(mlir::parsePassPipeline(pipeline, manager))) {
    manager.getDependentDialects(*unwrap(registry));
  }
}
