#include <doctest/doctest.h>

#include "terraform/arguments.hpp"
#include "terraform/saved_plan.hpp"
#include "wiring/list_form.hpp"

namespace certledger::terraform {

TEST_CASE("each of Terraform's options goes to the commands that take it") {
  const auto sorted = sort_arguments(
      {{"TF_CLI_ARGS", R"( -no-color  -var 'a=b c' -var="q=\"x\"" )"},
       {"TF_CLI_ARGS_apply", "-auto-approve -input=true -json -var-file=my\\ file -out p"}},
      {"--target", "a.b", "-parallelism", "3", "-destroy", "-var", "a=", "-new=1"}, {});
  CHECK(sorted.typed.planning == Strings{"-target=a.b", "-destroy", "-new=1"});
  CHECK(sorted.inherited.running == Strings{"-no-color"});
  CHECK(sorted.typed.running == Strings{"-parallelism=3"});
  CHECK(sorted.inherited.variables == Strings{"-var=a=b c", "-var=q=\"x\"", "-var-file=my file"});
  CHECK(sorted.typed.variables == Strings{"-var=a="});
  CHECK(sorted.variable_files == Strings{"my file"});
  CHECK(sorted.warnings.size() == 1);
}

TEST_CASE("options that would blind certledger are refused, without their values") {
  for (const Strings& typed : std::vector<Strings>{{"-out=secret"},
                                                   {"-json"},
                                                   {"-state", "secret"},
                                                   {"-chdir=secret"},
                                                   {"-refresh=false"},
                                                   {"-minimal-refresh"},
                                                   {"-minimal-refresh", "-refresh=true"},
                                                   {"-skip-refresh=secret"},
                                                   {"-var"},
                                                   {"-var", "a=b", "secret"},
                                                   {"--"},
                                                   {""}}) {
    CAPTURE(typed.front());
    try {
      sort_arguments({}, typed, {});
      FAIL("it was accepted");
    } catch (const Error& error) {
      CHECK_FALSE(contains(error.what(), "secret"));
    }
  }
  CHECK_THROWS_AS(sort_arguments({{"TF_CLI_ARGS", "-state=x"}}, {}, {}), Error);
  CHECK_THROWS_AS(sort_arguments({{"TF_CLI_ARGS", "-var 'a"}}, {}, {}), Error);
  CHECK_THROWS_AS(sort_arguments({{"TF_CLI_ARGS", "-refresh=false"}}, {}, {}), Error);
  CHECK_NOTHROW(sort_arguments({{"TF_CLI_ARGS", "-refresh=false"}}, {"-refresh=true"}, {}));
  CHECK_NOTHROW(
      sort_arguments({{"TF_CLI_ARGS", "-minimal-refresh"}}, {"-minimal-refresh=false"}, {}));
  CHECK_NOTHROW(sort_arguments({}, {"-refresh-only"}, {}));
  CHECK_NOTHROW(sort_arguments({}, {"-refresh=false"}, {.needs_refresh = false}));
}

TEST_CASE("a saved plan passes over the environment's options for planning") {
  const auto sorted =
      sort_arguments({{"TF_CLI_ARGS", "-target=a.b -lock=false"}}, {}, {.saved_plan = true});
  CHECK(sorted.inherited.planning.empty());
  CHECK(sorted.inherited.running == Strings{"-lock=false"});
}

TEST_CASE("a list file shows its variable and its shape") {
  const RevokedList list{{"a", Thumbprint::from_bytes(std::string(Thumbprint::size, 'a'))}};
  for (const auto shape : {Shape::list, Shape::map, Shape::thumbprints}) {
    for (const bool hcl : {false, true}) {
      const auto text = hcl ? hcl_tfvars(list, "mine", shape) : json_tfvars(list, "mine", shape);
      const auto form =
          wiring::read_variables("\xEF\xBB\xBF" + replace_all(text, "\n", "\r\n")).form;
      CHECK((form && form->variable == "mine" && form->shape == shape && form->hcl == hcl));
    }
  }
  const auto empty = wiring::read_variables(json_tfvars({}, "mine", Shape::thumbprints)).form;
  CHECK((empty && !empty->shape));
  for (const char* other : {"", "a = []", R"({"a": [], "b": []})", R"({"users": ["ana"]})",
                            R"({"users": {"ana": 1}})", R"({"a": 1})"})
    CHECK_FALSE(wiring::read_variables(other).form);
}

TEST_CASE("a declaration shows the shape") {
  CHECK(wiring::declared_shape({"variable \"v\" {\n  type = set( string )\n}"}, "v") ==
        Shape::thumbprints);
  CHECK(wiring::declared_shape({"variable v {\n type = map(object({ name = string }))}"}, "v") ==
        Shape::map);
  CHECK(wiring::declared_shape({"variable \"v\" {}\nvariable \"w\" { type = map(any) }"}, "v") ==
        Shape::list);
  CHECK(wiring::declared_shape({R"({"variable": {"certledger": {}}})"}, "certledger") ==
        Shape::module);
  CHECK_FALSE(wiring::declared_shape({"# variable \"v\" {}\nvariable \"vv\" {}"}, "v"));
}

TEST_CASE("what is no saved plan names no state") {
  const std::string header = "PK\x03\x04" + std::string(22, 'x') + std::string("\x07\0\0\0", 4);
  for (const auto& bytes : {std::string(), header, header + "tfstate", header + "tfstate\xFF\xFF"})
    CHECK_FALSE(state_of_saved_plan(bytes));
}

}  // namespace certledger::terraform
