#include "bus/log/s3/credentials.h"

#include <fmt/core.h>

#include <fstream>
#include <pugixml.hpp>

#include "bus/log/s3/aws_answer.h"

namespace afterglow::s3 {
namespace {

struct WebIdentity {
  std::string token_file;
  std::string role;
  std::string session;
};

// Throws if they are there in part, or would break out of a header.
bool AreGiven(const Credentials& keys, std::string_view source) {
  if (keys.access_key.empty() != keys.secret_key.empty()) {
    throw std::runtime_error(
        fmt::format("{} must give both an access key and a secret key", source));
  }
  if ((keys.access_key + keys.session_token).find_first_of("\r\n") != std::string::npos) {
    throw std::runtime_error(fmt::format("a key or token from {} has a line break", source));
  }
  return !keys.access_key.empty();
}

// The file is read each time, since Kubernetes replaces the token in it.
Credentials AssumeRole(const WebIdentity& identity, const Endpoint& endpoint) {
  if (identity.role.empty()) throw std::runtime_error("a web identity needs AWS_ROLE_ARN too");
  std::string token;
  if (!(std::ifstream(identity.token_file) >> token)) {
    throw std::runtime_error("cannot read a web identity token from " + identity.token_file);
  }
  const HttpResponse response =
      Fetch({.url = endpoint.StsUrl() + "/",
             .form = fmt::format("Action=AssumeRoleWithWebIdentity&Version=2011-06-15&RoleArn={}"
                                 "&RoleSessionName={}&WebIdentityToken={}",
                                 PercentEncoded(identity.role),
                                 PercentEncoded(FirstGiven({identity.session, "afterglow"})),
                                 PercentEncoded(token)),
             .ca_bundle = endpoint.ca_bundle});
  if (!response.ok()) {
    throw std::runtime_error(fmt::format("cannot assume the role {} at {}: {}", identity.role,
                                         endpoint.StsUrl(), DescribeFailure(response, {token})));
  }
  pugi::xml_document xml;
  const bool parsed = xml.load_buffer(response.body.data(), response.body.size());
  const pugi::xml_node given =
      xml.document_element().child("AssumeRoleWithWebIdentityResult").child("Credentials");
  Credentials keys = {given.child_value("AccessKeyId"), given.child_value("SecretAccessKey"),
                      given.child_value("SessionToken"),
                      ParseAwsTime(given.child_value("Expiration")).value_or(0)};
  if (!parsed || !AreGiven(keys, "STS") || keys.expiry == 0) {
    throw std::runtime_error(endpoint.StsUrl() + " answered without credentials");
  }
  return keys;
}

}  // namespace

Credentials FindCredentials(const SettingSources& sources, const Endpoint& endpoint) {
  if (sources.Hadoop("aws.credentials.provider") ==
      "org.apache.hadoop.fs.s3a.AnonymousAWSCredentialsProvider") {
    return {};
  }
  Credentials keys = {sources.Hadoop("access.key"), sources.Hadoop("secret.key"),
                      sources.Hadoop("session.token")};
  if (AreGiven(keys, "the fs.s3a settings")) return keys;

  const auto variable = SettingSources::Variable;
  keys = {variable("AWS_ACCESS_KEY_ID"), variable("AWS_SECRET_ACCESS_KEY"),
          variable("AWS_SESSION_TOKEN")};
  if (AreGiven(keys, "the AWS_ variables")) return keys;

  for (const WebIdentity& identity :
       {WebIdentity{variable("AWS_WEB_IDENTITY_TOKEN_FILE"), variable("AWS_ROLE_ARN"),
                    variable("AWS_ROLE_SESSION_NAME")},
        WebIdentity{sources.Profile("web_identity_token_file"), sources.Profile("role_arn"),
                    sources.Profile("role_session_name")}}) {
    if (!identity.token_file.empty()) return AssumeRole(identity, endpoint);
  }

  keys = {sources.Profile("aws_access_key_id"), sources.Profile("aws_secret_access_key"),
          sources.Profile("aws_session_token")};
  if (AreGiven(keys, "the AWS profile")) return keys;
  for (const char* setting : {"role_arn", "sso_session", "sso_start_url", "credential_process"}) {
    if (sources.Profile(setting).empty()) continue;
    throw std::runtime_error(
        fmt::format("the AWS profile uses {}, which is not supported; "
                    "set the variables that 'aws configure export-credentials' prints",
                    setting));
  }
  return {};
}

}  // namespace afterglow::s3
