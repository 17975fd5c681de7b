#pragma once

// Finds where records.capnp keeps each member of a described struct. Private to this folder.

#include <capnp/schema.h>

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "store/schema/described.h"

namespace afterglow {

template <class T>
inline constexpr bool kIsOptional = false;
template <class T>
inline constexpr bool kIsOptional<std::optional<T>> = true;

// A vector or an array.
template <class T>
concept Sequence = !std::is_same_v<T, std::string> && requires(T items) {
  items.data();
};

// Kept in a struct's data section, where all else is behind a pointer.
template <class T>
concept Scalar = std::is_arithmetic_v<T> || std::is_enum_v<T>;

// The place of one value and, if it is a struct or a list of structs, the places of their members.
struct FieldMap {
  std::uint32_t offset = 0;  // In multiples of a scalar's own size, or else in pointers.
  std::uint16_t data_words = 0;
  std::uint16_t pointers = 0;
  std::vector<FieldMap> members;  // In the order of described.h.
};

// These throw std::logic_error if the schema and the model disagree.
void ExpectKind(capnp::Type type, capnp::schema::Type::Which kind, std::string_view member);
void ExpectEnum(capnp::Type type, std::size_t values, std::string_view member);
using MapFunction = FieldMap (*)(capnp::Type type, std::string_view member);
struct MemberToMap {
  std::string_view name;
  MapFunction map;
};
FieldMap MapStruct(capnp::Type type, std::initializer_list<MemberToMap> members,
                   std::string_view member);

// Maps a T, held by `member`, to a field of this type.
template <class T>
FieldMap MapType(capnp::Type type, std::string_view member) {
  if constexpr (Described<T>) {
    return [&]<template <class...> class List, class... Member>(List<Member...>) {
      return MapStruct(
          type, {{Member::name, &MapType<std::remove_cvref_t<decltype(T().*Member::pointer)>>}...},
          member);
    }(MembersOf<T>());
  } else if constexpr (kIsOptional<T>) {
    using Value = typename T::value_type;
    if constexpr (Scalar<Value>) {
      return MapStruct(type, {{"value", &MapType<Value>}}, member);
    } else {
      return MapType<Value>(type, member);
    }
  } else if constexpr (Sequence<T>) {
    ExpectKind(type, capnp::schema::Type::LIST, member);
    return MapType<typename T::value_type>(type.asList().getElementType(), member);
  } else if constexpr (std::is_enum_v<T>) {
    ExpectEnum(type, kEnumNames<T>.size(), member);
    return {};
  } else {
    using Stored = std::conditional_t<std::is_same_v<T, std::string>, capnp::Text, T>;
    ExpectKind(type, capnp::Type::from<Stored>().which(), member);
    return {};
  }
}

}  // namespace afterglow
