#include "proto/iteration_codec.h"

#include "proto/enum_codec.h"

namespace sparsewire {

absl::StatusOr<SolveSettings> DecodeSettings(const v1::SolveSettings& message) {
  SolveSettings settings;
  ASSIGN_OR_RETURN(settings.method,
                   DecodeInOrder<SolveMethod>("method", message.method(), 1, v1::SolveMethod_MAX));
  ASSIGN_OR_RETURN(settings.preconditioner,
                   DecodeInOrder<Preconditioner>("preconditioner", message.preconditioner(), 0,
                                                 v1::Preconditioner_MAX));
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
  message.set_method(static_cast<v1::SolveMethod>(static_cast<int>(settings.method) + 1));
  message.set_preconditioner(static_cast<v1::Preconditioner>(settings.preconditioner));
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
  const bool known = message.stop() >= v1::STOP_CONVERGED && message.stop() <= v1::Stop_MAX;
  return {known ? static_cast<Stop>(message.stop() - 1) : Stop::kBreakdown, message.iterations(),
          message.residual()};
}

v1::Convergence EncodeConvergence(const Convergence& convergence) {
  v1::Convergence message;
  message.set_stop(static_cast<v1::Stop>(static_cast<int>(convergence.stop) + 1));
  message.set_iterations(convergence.iterations);
  message.set_residual(convergence.residual);
  return message;
}

}  // namespace sparsewire
