#include "proto/epilogue_codec.h"

#include "proto/array_codec.h"
#include "proto/enum_codec.h"

namespace sparsewire {
namespace {

constexpr EnumPairs<Activation, v1::Activation> kActivationPairs = {
    {Activation::kNone, v1::ACTIVATION_UNSPECIFIED},   {Activation::kRelu, v1::ACTIVATION_RELU},
    {Activation::kReluSq, v1::ACTIVATION_RELU_SQ},     {Activation::kGelu, v1::ACTIVATION_GELU},
    {Activation::kGeluTanh, v1::ACTIVATION_GELU_TANH}, {Activation::kSilu, v1::ACTIVATION_SILU},
    {Activation::kTanh, v1::ACTIVATION_TANH}};
constexpr EnumPairs<Gate, v1::Gate> kGatePairs = {
    {Gate::kNone, v1::GATE_UNSPECIFIED}, {Gate::kGlu, v1::GATE_GLU},
    {Gate::kSwiglu, v1::GATE_SWIGLU},    {Gate::kReglu, v1::GATE_REGLU},
    {Gate::kGeglu, v1::GATE_GEGLU},      {Gate::kSwigluOai, v1::GATE_SWIGLU_OAI}};
constexpr EnumPairs<Pairing, v1::Pairing> kPairingPairs = {
    {Pairing::kInterleaved, v1::PAIRING_UNSPECIFIED},
    {Pairing::kInterleaved, v1::PAIRING_INTERLEAVED},
    {Pairing::kConcatenated, v1::PAIRING_CONCATENATED}};
constexpr EnumPairs<Order, v1::Order> kOrderPairs = {{Order::kRowMajor, v1::ORDER_UNSPECIFIED},
                                                     {Order::kRowMajor, v1::ORDER_ROW_MAJOR},
                                                     {Order::kColumnMajor, v1::ORDER_COLUMN_MAJOR}};

}  // namespace

absl::StatusOr<StatedEpilogue<const v1::Operand*>> DecodeEpilogue(const v1::Epilogue& message) {
  StatedEpilogue<const v1::Operand*> epilogue = {
      .alpha = {message.has_alpha() ? message.alpha() : 1, message.alpha_imag()},
      .beta = {message.beta(), message.beta_imag()}};
  if (epilogue.beta != 0.0) epilogue.c = &message.c();
  if (message.has_scale_per_row()) epilogue.scale_per_row = &message.scale_per_row();
  if (message.has_scale_per_column()) epilogue.scale_per_column = &message.scale_per_column();
  if (message.has_bias_per_row()) epilogue.bias_per_row = &message.bias_per_row();
  if (message.has_bias_per_column()) epilogue.bias_per_column = &message.bias_per_column();
  ASSIGN_OR_RETURN(epilogue.activation,
                   DecodeEnum("activation", kActivationPairs, message.activation()));
  ASSIGN_OR_RETURN(epilogue.gate, DecodeEnum("gate", kGatePairs, message.gate()));
  ASSIGN_OR_RETURN(epilogue.pairing, DecodeEnum("pairing", kPairingPairs, message.pairing()));
  ASSIGN_OR_RETURN(epilogue.order, DecodeEnum("order", kOrderPairs, message.order()));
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
  message.set_activation(EncodeEnum(kActivationPairs, epilogue.activation));
  message.set_gate(EncodeEnum(kGatePairs, epilogue.gate));
  message.set_pairing(EncodeEnum(kPairingPairs, epilogue.pairing));
  message.set_order(EncodeEnum(kOrderPairs, epilogue.order));
  if (epilogue.dtype) message.set_dtype(EncodeDType(*epilogue.dtype));
  return message;
}

}  // namespace sparsewire
