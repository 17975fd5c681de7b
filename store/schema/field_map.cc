#include "store/schema/field_map.h"

#include <cctype>
#include <stdexcept>

namespace afterglow {
namespace {

[[noreturn]] void Disagree(std::string_view member, std::string_view problem) {
  throw std::logic_error("records.capnp does not match the member " + std::string(member) + ": " +
                         std::string(problem));
}

std::string CamelCase(std::string_view snake_case) {
  std::string name;
  bool starts_word = false;
  for (const char c : snake_case) {
    if (c != '_') name += starts_word ? static_cast<char>(std::toupper(c)) : c;
    starts_word = c == '_';
  }
  return name;
}

FieldMap MapMember(capnp::StructSchema schema, const MemberToMap& member) {
  const std::string name = CamelCase(member.name);
  KJ_IF_MAYBE (field, schema.findFieldByName(name.c_str())) {
    const auto proto = field->getProto();
    if (!proto.isSlot() || proto.getSlot().getHadExplicitDefault()) {
      Disagree(member.name, "groups and defaults are not supported");
    }
    FieldMap map = member.map(field->getType(), member.name);
    map.offset = proto.getSlot().getOffset();
    return map;
  }
  Disagree(member.name, std::string(schema.getShortDisplayName().cStr()) + " has no field " + name);
}

}  // namespace

void ExpectKind(capnp::Type type, capnp::schema::Type::Which kind, std::string_view member) {
  if (type.which() != kind) Disagree(member, "the field has another type");
}

void ExpectEnum(capnp::Type type, std::size_t values, std::string_view member) {
  ExpectKind(type, capnp::schema::Type::ENUM, member);
  if (type.asEnum().getEnumerants().size() != values) Disagree(member, "the enums differ in size");
}

FieldMap MapStruct(capnp::Type type, std::initializer_list<MemberToMap> members,
                   std::string_view member) {
  ExpectKind(type, capnp::schema::Type::STRUCT, member);
  const capnp::StructSchema schema = type.asStruct();
  const auto node = schema.getProto().getStruct();
  FieldMap map{.data_words = node.getDataWordCount(), .pointers = node.getPointerCount()};
  for (const MemberToMap& each : members) map.members.push_back(MapMember(schema, each));
  return map;
}

}  // namespace afterglow
