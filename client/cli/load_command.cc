#include "client/cli/load_command.h"

#include <algorithm>
#include <memory>
#include <mutex>
#include <random>
#include <utility>
#include <vector>

#include "client/cli/catalog_commands.h"
#include "client/cli/repeated_check.h"
#include "client/cli/transfers.h"
#include "core/product_types.h"

namespace sparsewire::cli {
namespace {

// Enough that batch-mates mostly differ, so that an answer sent to the wrong caller is caught, and
// few enough that their checks stay in the cache.
constexpr int kQuestionCount = 8;

// An x, and the check of its product.
struct Question {
  std::shared_ptr<const void> memory;
  View x;
  std::unique_ptr<RepeatedCheck> check;
};

template <typename T>
T RandomNumber(std::mt19937_64& random) {
  std::uniform_real_distribution<double> uniform(-1, 1);
  const double scale = std::is_integral_v<T> ? 127 : 1;
  return Cast<T>(Complex<double>{scale * uniform(random), uniform(random)});
}

Question RandomQuestion(const CanonicalCsr& a, int64_t width, uint64_t seed) {
  return VisitValueType(a.dtype(), [&]<typename T>(T) {
    std::mt19937_64 random(seed);
    std::vector<T> numbers(a.columns() * width);
    std::ranges::generate(numbers, [&] { return RandomNumber<T>(random); });
    const auto memory = std::make_shared<const std::vector<T>>(std::move(numbers));
    const View x(reinterpret_cast<const std::byte*>(memory->data()), a.dtype(),
                 Layout::RowMajor(a.columns(), width));
    return Question{memory, x, std::make_unique<RepeatedCheck>(ProductCheck(a, x))};
  });
}

// Each caller goes round the questions, so that its last answer is never right for its next call.
class CheckedProducts : public Workload {
 public:
  // `a` is the matrix with the op applied.
  CheckedProducts(Matrix matrix, const CanonicalCsr& a, const LoadArguments& arguments)
      : matrix_(std::move(matrix)), op_(arguments.transpose ? Op::kTranspose : Op::kNone) {
    for (int seed = 0; seed < kQuestionCount; ++seed) {
      questions_.push_back(RandomQuestion(a, arguments.width, seed));
    }
    const Layout layout = Layout::RowMajor(a.rows(), arguments.width);
    const DType dtype = UsualResultDType(a.dtype());
    for (int caller = 0; caller < arguments.concurrency; ++caller) {
      const Buffer memory = Buffer::Allocate(layout.size() * SizeOf(dtype));
      callers_.push_back({memory, {memory.data(), dtype, layout}, caller});
    }
  }

  void Start(int number, Done done) override {
    Caller& caller = callers_[number];
    caller.question = (caller.question + 1) % kQuestionCount;
    const Question& question = questions_[caller.question];
    matrix_.MultiplyAsync(question.x, caller.y, {.op = op_, .owner_of_x = question.memory},
                          [this, done = std::move(done)](absl::StatusOr<CallInfo> call) mutable {
                            if (call.ok()) Tally(*call);
                            done(call.status());
                          });
  }

  absl::Status Check(int number) override {
    const Caller& caller = callers_[number];
    return Prefixed("wrong answer: ", questions_[caller.question].check->Verify(caller.y));
  }

  ServiceTally TakeTally() {
    const std::lock_guard lock(mutex_);
    return std::exchange(tally_, {});
  }

 private:
  struct Caller {
    Buffer memory;
    MutableView y;
    int question;
  };

  void Tally(const CallInfo& call) {
    const std::lock_guard lock(mutex_);
    tally_.Add(call);
  }

  const Matrix matrix_;
  const Op op_;
  std::vector<Question> questions_;
  std::vector<Caller> callers_;

  std::mutex mutex_;  // Guards the tally.
  ServiceTally tally_;
};

// Refuses a width that no call could carry, before its operands are made.
absl::Status CheckWidth(const Client& client, const VersionInfo& version, int64_t width) {
  ASSIGN_OR_RETURN(const ServerInfo server, client.Info());
  const int64_t bytes = SaturatingProduct(std::max(version.rows, version.columns), width,
                                          SizeOf(UsualResultDType(*version.dtype)));
  if (bytes <= server.max_message_bytes) return absl::OkStatus();
  return Error(reason::kTooLarge, "at width ", width, " an operand takes ", bytes,
               " bytes, but the server's messages hold at most ", server.max_message_bytes);
}

}  // namespace

absl::StatusOr<LoadReport> Run(const Client& client, const LoadArguments& arguments) {
  ASSIGN_OR_RETURN(const PinnedMatrix pinned, Pin(client, arguments.reference));
  if (pinned.version.batch) {
    return Error(reason::kInvalidShape, Quoted(pinned.matrix.name()),
                 " is a batch, but load measures one matrix");
  }
  RETURN_IF_ERROR(CheckWidth(client, pinned.version, arguments.width));
  ASSIGN_OR_RETURN(const Array array, Download(pinned.matrix, {.format = Format::kCsr}));
  ASSIGN_OR_RETURN(const CanonicalCsr a, CanonicalCsr::From(array));
  CheckedProducts products(pinned.matrix, arguments.transpose ? a.Transposed() : a, arguments);

  int64_t earlier_refusals = client.refusals();
  // The first calls open the connections, and have the server load the matrix.
  LoopResult loop = RunClosedLoop(products, {.callers = arguments.concurrency});
  if (loop.first_failure.ok()) {
    products.TakeTally();
    earlier_refusals = client.refusals();
    loop =
        RunClosedLoop(products, {.callers = arguments.concurrency, .duration = arguments.duration});
  }
  return LoadReport{arguments, pinned.matrix.name(), pinned.version,
                    loop,      products.TakeTally(), client.refusals() - earlier_refusals};
}

}  // namespace sparsewire::cli
