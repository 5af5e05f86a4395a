#include "proto/iteration_codec.h"

#include "proto/enum_codec.h"

namespace sparsewire {
namespace {

constexpr EnumPairs<SolveMethod, v1::SolveMethod> kMethodPairs = {
    {SolveMethod::kCg, v1::SOLVE_METHOD_CG},
    {SolveMethod::kBicgstab, v1::SOLVE_METHOD_BICGSTAB},
    {SolveMethod::kCg, v1::SOLVE_METHOD_UNSPECIFIED}};
constexpr EnumPairs<Preconditioner, v1::Preconditioner> kPreconditionerPairs = {
    {Preconditioner::kNone, v1::PRECONDITIONER_UNSPECIFIED},
    {Preconditioner::kJacobi, v1::PRECONDITIONER_JACOBI}};
constexpr EnumPairs<Stop, v1::Stop> kStopPairs = {{Stop::kConverged, v1::STOP_CONVERGED},
                                                  {Stop::kMaxIterations, v1::STOP_MAX_ITERATIONS},
                                                  {Stop::kStagnated, v1::STOP_STAGNATED},
                                                  {Stop::kBreakdown, v1::STOP_BREAKDOWN}};

}  // namespace

absl::StatusOr<SolveSettings> DecodeSettings(const v1::SolveSettings& message) {
  SolveSettings settings;
  ASSIGN_OR_RETURN(settings.method, DecodeEnum("method", kMethodPairs, message.method()));
  ASSIGN_OR_RETURN(settings.preconditioner,
                   DecodeEnum("preconditioner", kPreconditionerPairs, message.preconditioner()));
  if (message.has_rtol()) settings.rtol = message.rtol();
  if (message.has_max_iterations()) settings.max_iterations = message.max_iterations();
  return settings;
}

PageRankSettings DecodeSettings(const v1::PageRankSettings& message) {
  PageRankSettings settings;
  if (message.has_damping()) settings.damping = message.damping();
  if (message.has_tolerance()) settings.tolerance = message.tolerance();
  if (message.has_max_iterations()) settings.max_iterations = message.max_iterations();
  if (message.has_k()) settings.k = message.k();
  return settings;
}

v1::SolveSettings EncodeSettings(const SolveSettings& settings) {
  v1::SolveSettings message;
  message.set_method(EncodeEnum(kMethodPairs, settings.method));
  message.set_preconditioner(EncodeEnum(kPreconditionerPairs, settings.preconditioner));
  if (settings.rtol) message.set_rtol(*settings.rtol);
  if (settings.max_iterations) message.set_max_iterations(*settings.max_iterations);
  return message;
}

v1::PageRankSettings EncodeSettings(const PageRankSettings& settings) {
  v1::PageRankSettings message;
  message.set_damping(settings.damping);
  if (settings.tolerance) message.set_tolerance(*settings.tolerance);
  message.set_max_iterations(settings.max_iterations);
  if (settings.k) message.set_k(*settings.k);
  return message;
}

Convergence DecodeConvergence(const v1::Convergence& message) {
  return {FindEnum(kStopPairs, message.stop()).value_or(Stop::kBreakdown), message.iterations(),
          message.residual()};
}

v1::Convergence EncodeConvergence(const Convergence& convergence) {
  v1::Convergence message;
  message.set_stop(EncodeEnum(kStopPairs, convergence.stop));
  message.set_iterations(convergence.iterations);
  message.set_residual(convergence.residual);
  return message;
}

}  // namespace sparsewire
