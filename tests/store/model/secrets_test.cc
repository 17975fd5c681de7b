#include "store/model/secrets.h"

#include <gmock/gmock.h>

namespace afterglow {
namespace {

TEST(SecretsTest, HidesOnlyTheSecret) {
  // What stands before a secret, the secret, and what follows it.
  const std::array<std::string, 3> cases[] = {
      {"jdbc:postgresql://etl:", "s3@cret", "@db:5432/shop"},
      {"redis://:", "s3cret", "@cache/0"},
      {"jdbc:oracle:thin:etl/", "s3cret", "@db:1521"},
      {"jdbc:mysql://db/shop?user=etl&password=", "s3cret", "&ssl=true"},
      {"jdbc:sqlserver://db;PWD={", "s3;cret", "};user=etl"},
      {"jdbc:x://db;pwd=", "s3cret", ""},
      {"CREATE TABLE t USING jdbc OPTIONS (user 'etl', PASSWORD '", "it''s", "', dbtable 't')"},
      {R"(OPTIONS ("password" = ")", "s3 cret", "\")"},
      {"CREATE USER etl IDENTIFIED BY '", "s3cret", "'"},
      {"SET fs.azure.account.key.shop.dfs.core.windows.net=", "a+b/c==", ""},
      {"SET spark.db.password = ", "s3cret", ";"},
      {"AccountName=shop;AccountKey=", "a+b/c==", ";EndpointSuffix=x"}};
  for (const auto& [before, secret, after] : cases) {
    const std::string hidden = std::string(before).append(kRedactedText).append(after);
    EXPECT_EQ(WithoutSecrets(std::string(before).append(secret).append(after)), hidden);
    EXPECT_EQ(WithoutSecrets(hidden), hidden);
  }
}

TEST(SecretsTest, LeavesWhatOnlyLooksLikeOne) {
  for (const std::string text :
       {"spark://CoarseGrainedScheduler@host:7077", "abfss://logs@shop.dfs.core.windows.net/a",
        "http://host:8042/logs/user@example.com", "Project [password#12, user#13]",
        "SELECT password FROM users WHERE name = 'x'", "KeyError: 'password'"}) {
    EXPECT_EQ(WithoutSecrets(text), text);
  }
}

TEST(SecretsTest, HidesAnAzureAccountKeyButNotItsProvider) {
  Property key{"spark.hadoop.fs.azure.account.key.shop.dfs.core.windows.net", "abc"};
  EXPECT_TRUE(HideSecrets(key));
  EXPECT_EQ(key.value, kRedactedText);
  Property provider{"fs.azure.account.keyprovider.shop.dfs.core.windows.net", "org.Provider"};
  EXPECT_FALSE(HideSecrets(provider));
}

}  // namespace
}  // namespace afterglow
