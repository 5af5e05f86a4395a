#include "proto/epilogue_codec.h"

#include "proto/array_codec.h"
#include "proto/enum_codec.h"

namespace sparsewire {

absl::StatusOr<StatedEpilogue<const v1::Operand*>> DecodeEpilogue(const v1::Epilogue& message) {
  StatedEpilogue<const v1::Operand*> epilogue = {
      .alpha = {message.has_alpha() ? message.alpha() : 1, message.alpha_imag()},
      .beta = {message.beta(), message.beta_imag()}};
  if (epilogue.beta != 0.0) epilogue.c = &message.c();
  if (message.has_scale_per_row()) epilogue.scale_per_row = &message.scale_per_row();
  if (message.has_scale_per_column()) epilogue.scale_per_column = &message.scale_per_column();
  if (message.has_bias_per_row()) epilogue.bias_per_row = &message.bias_per_row();
  if (message.has_bias_per_column()) epilogue.bias_per_column = &message.bias_per_column();
  ASSIGN_OR_RETURN(
      epilogue.activation,
      DecodeInOrder<Activation>("activation", message.activation(), 0, v1::Activation_MAX));
  ASSIGN_OR_RETURN(epilogue.gate, DecodeInOrder<Gate>("gate", message.gate(), 0, v1::Gate_MAX));
  ASSIGN_OR_RETURN(epilogue.pairing,
                   DecodeInOrder<Pairing>("pairing", message.pairing(), 1, v1::Pairing_MAX));
  ASSIGN_OR_RETURN(epilogue.order,
                   DecodeInOrder<Order>("order", message.order(), 1, v1::Order_MAX));
  if (message.dtype() != v1::DTYPE_UNSPECIFIED) {
    ASSIGN_OR_RETURN(epilogue.dtype, DecodeDType(message.dtype()));
  }
  return epilogue;
}

v1::Epilogue EncodeEpilogue(const StatedEpilogue<v1::Operand>& epilogue) {
  v1::Epilogue message;
  message.set_alpha(epilogue.alpha.real());
  message.set_alpha_imag(epilogue.alpha.imag());
  message.set_beta(epilogue.beta.real());
  message.set_beta_imag(epilogue.beta.imag());
  if (epilogue.c) *message.mutable_c() = *epilogue.c;
  if (epilogue.scale_per_row) *message.mutable_scale_per_row() = *epilogue.scale_per_row;
  if (epilogue.scale_per_column) *message.mutable_scale_per_column() = *epilogue.scale_per_column;
  if (epilogue.bias_per_row) *message.mutable_bias_per_row() = *epilogue.bias_per_row;
  if (epilogue.bias_per_column) *message.mutable_bias_per_column() = *epilogue.bias_per_column;
  message.set_activation(static_cast<v1::Activation>(epilogue.activation));
  message.set_gate(static_cast<v1::Gate>(epilogue.gate));
  if (epilogue.pairing == Pairing::kConcatenated) message.set_pairing(v1::PAIRING_CONCATENATED);
  if (epilogue.order == Order::kColumnMajor) message.set_order(v1::ORDER_COLUMN_MAJOR);
  if (epilogue.dtype) message.set_dtype(EncodeDType(*epilogue.dtype));
  return message;
}

}  // namespace sparsewire
