#pragma once

// Copies described structs into and out of Cap'n Proto messages, at the places that a FieldMap
// gives. That is several times as fast as the dynamic API. Private to this folder.

#include <capnp/any.h>

#include <algorithm>
#include <bit>
#include <cstring>

#include "store/kv/database.h"
#include "store/schema/field_map.h"

namespace afterglow {

static_assert(std::endian::native == std::endian::little, "scalars are copied as they are");

// Cap'n Proto gives every enum 16 bits.
template <class T>
using WireScalar = std::conditional_t<std::is_enum_v<T>, std::uint16_t, T>;

template <class T>
void WritePointer(capnp::AnyPointer::Builder out, const FieldMap& map, const T& value);
template <class T>
void ReadPointer(capnp::AnyPointer::Reader in, const FieldMap& map, T& value);

template <class T>
void WriteField(capnp::AnyStruct::Builder& out, const FieldMap& map, const T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    out.getDataSection()[map.offset / 8] |= static_cast<int>(value) << (map.offset % 8);
  } else if constexpr (Scalar<T>) {
    const auto wire = static_cast<WireScalar<T>>(value);
    std::memcpy(out.getDataSection().begin() + map.offset * sizeof wire, &wire, sizeof wire);
  } else {
    if constexpr (std::is_same_v<T, std::string> || Sequence<T>) {
      if (value.empty()) return;
    }
    WritePointer(out.getPointerSection()[map.offset], map, value);
  }
}

// A field past the end of the struct was added after it was written, and reads as zero or empty.
template <class T>
void ReadField(capnp::AnyStruct::Reader& in, const FieldMap& map, T& value) {
  if constexpr (std::is_same_v<T, bool>) {
    const auto data = in.getDataSection();
    value = map.offset / 8 < data.size() && (data[map.offset / 8] >> (map.offset % 8) & 1) != 0;
  } else if constexpr (Scalar<T>) {
    const auto data = in.getDataSection();
    WireScalar<T> wire = 0;
    const std::size_t start = map.offset * sizeof wire;
    if (start + sizeof wire <= data.size()) std::memcpy(&wire, data.begin() + start, sizeof wire);
    if constexpr (std::is_enum_v<T>) {
      if (wire >= kEnumNames<T>.size()) throw StoreDamaged("a record holds an unknown enum value");
    }
    value = static_cast<T>(wire);
  } else {
    const auto pointers = in.getPointerSection();
    ReadPointer(map.offset < pointers.size() ? pointers[map.offset] : capnp::AnyPointer::Reader(),
                map, value);
  }
}

// A scalar is boxed in a struct of one field.
template <class T>
void WriteStruct(capnp::AnyStruct::Builder out, const FieldMap& map, const T& value) {
  auto field = map.members.begin();
  if constexpr (Scalar<T>) {
    WriteField(out, *field, value);
  } else {
    ForEachMember<T>([&](auto member) { WriteField(out, *field++, value.*member.pointer); });
  }
}

template <class T>
void ReadStruct(capnp::AnyStruct::Reader in, const FieldMap& map, T& value) {
  auto field = map.members.begin();
  if constexpr (Scalar<T>) {
    ReadField(in, *field, value);
  } else {
    ForEachMember<T>([&](auto member) { ReadField(in, *field++, value.*member.pointer); });
  }
}

// Text is copied by its length, so it may hold NULs.
inline capnp::Text::Reader AsText(const std::string& text) { return {text.c_str(), text.size()}; }

template <Sequence T>
void WriteList(capnp::AnyPointer::Builder out, const FieldMap& map, const T& items) {
  using Item = typename T::value_type;
  const auto size = static_cast<unsigned>(items.size());
  if constexpr (Described<Item>) {
    auto list = out.initAsListOfAnyStruct(map.data_words, map.pointers, size);
    for (unsigned i = 0; i < size; ++i) WriteStruct(list[i], map, items[i]);
  } else if constexpr (std::is_same_v<Item, std::string>) {
    auto list = out.initAs<capnp::List<capnp::Text>>(size);
    for (unsigned i = 0; i < size; ++i) list.set(i, AsText(items[i]));
  } else {
    auto list = out.initAs<capnp::List<Item>>(size);
    for (unsigned i = 0; i < size; ++i) list.set(i, items[i]);
  }
}

// Makes room for a stored list and returns how many of its items fit. An array of metrics keeps
// its size: slots that the list lacks stay 0, and slots that we do not know are left out.
template <Sequence T>
unsigned MakeRoom(T& items, unsigned size) {
  if constexpr (requires { items.resize(size); }) items.resize(size);
  return std::min<std::size_t>(size, items.size());
}

template <Sequence T>
void ReadList(capnp::AnyPointer::Reader in, const FieldMap& map, T& items) {
  using Item = typename T::value_type;
  if (in.isNull()) return;
  if constexpr (Described<Item>) {
    auto any = in.getAs<capnp::AnyList>();
    if (any.getElementSize() != capnp::ElementSize::INLINE_COMPOSITE) {
      throw StoreDamaged("a record holds a list of the wrong kind");
    }
    const auto list = any.as<capnp::List<capnp::AnyStruct>>();
    const unsigned size = MakeRoom(items, list.size());
    for (unsigned i = 0; i < size; ++i) ReadStruct(list[i], map, items[i]);
  } else if constexpr (std::is_same_v<Item, std::string>) {
    const auto list = in.getAs<capnp::List<capnp::Text>>();
    const unsigned size = MakeRoom(items, list.size());
    for (unsigned i = 0; i < size; ++i) {
      const capnp::Text::Reader text = list[i];
      items[i].assign(text.begin(), text.size());
    }
  } else {
    const auto list = in.getAs<capnp::List<Item>>();
    const unsigned size = MakeRoom(items, list.size());
    for (unsigned i = 0; i < size; ++i) items[i] = list[i];
  }
}

template <class T>
void WritePointer(capnp::AnyPointer::Builder out, const FieldMap& map, const T& value) {
  if constexpr (kIsOptional<T>) {
    if (value) WritePointer(out, map, *value);
  } else if constexpr (std::is_same_v<T, std::string>) {
    out.setAs<capnp::Text>(AsText(value));
  } else if constexpr (Sequence<T>) {
    WriteList(out, map, value);
  } else {
    WriteStruct(out.initAsAnyStruct(map.data_words, map.pointers), map, value);
  }
}

// `value` must be newly constructed.
template <class T>
void ReadPointer(capnp::AnyPointer::Reader in, const FieldMap& map, T& value) {
  if constexpr (kIsOptional<T>) {
    if (!in.isNull()) ReadPointer(in, map, value.emplace());
  } else if constexpr (std::is_same_v<T, std::string>) {
    const capnp::Text::Reader text = in.getAs<capnp::Text>();
    value.assign(text.begin(), text.size());
  } else if constexpr (Sequence<T>) {
    ReadList(in, map, value);
  } else {
    ReadStruct(in.getAs<capnp::AnyStruct>(), map, value);
  }
}

}  // namespace afterglow
