package suite

import (
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/sheetsync/sheetsync/acceptance/suite/launch"
)

func forBothRoles(t *testing.T, play func(*story, launch.Role)) {
	for _, role := range []launch.Role{launch.Destination, launch.Source} {
		t.Run(string(role), func(t *testing.T) { play(begin(t), role) })
	}
}

func (s *story) spec(role launch.Role) object {
	s.Helper()
	return s.start(role, "spec", nil).finish().succeeded().only("SPEC").Spec
}

func list(value any) []any {
	items, _ := value.([]any)
	return items
}

func properties(schema any) object {
	members, _ := at(schema, "properties").(object)
	return members
}

// walkSchema visits a schema and all below it. The choices of a oneOf share its path.
func walkSchema(schema any, where string, visit func(where string, schema object)) {
	node, isObject := schema.(object)
	if !isObject {
		return
	}
	visit(where, node)
	for name, property := range properties(node) {
		walkSchema(property, path.Join(where, name), visit)
	}
	for _, choice := range list(node["oneOf"]) {
		walkSchema(choice, where, visit)
	}
	walkSchema(node["items"], where+"[]", visit)
}

// unsupportedKeywords are those that the platform's forms and catalogs do not take.
var unsupportedKeywords = []string{
	"$ref",
	"not",
	"allOf",
	"anyOf",
	"if",
	"patternProperties",
	"prefixItems",
	"dependentSchemas",
	"dependentRequired",
}

// formFaults lists what would keep one node of a spec from rendering as a form.
func formFaults(node object) (faults []string) {
	check := func(holds bool, fault string, args ...any) {
		if !holds {
			faults = append(faults, fmt.Sprintf(fault, args...))
		}
	}
	for _, keyword := range unsupportedKeywords {
		check(node[keyword] == nil, "uses %s", keyword)
	}
	kind, _ := node["type"].(string)
	check(kind != "", "has no single type")
	check(kind != "array" || at(node, "items", "type") != nil && at(node, "items", "type") != "array", "is an array without plain items")
	check(kind != "object" || len(properties(node))+len(list(node["oneOf"])) > 0, "is an empty object")
	check(node["additionalProperties"] != false, "refuses additional properties")
	check(node["airbyte_secret"] != true || kind == "string", "is a secret but not a string")
	check(node["format"] != "date" && node["format"] != "date-time" || node["pattern"] != nil, "is a date without a pattern")
	for i, option := range list(node["enum"]) {
		check(slices.Index(list(node["enum"]), option) == i, "repeats the option %v", option)
	}
	for _, name := range list(node["required"]) {
		check(properties(node)[name.(string)] != nil, "requires the unknown field %s", name)
	}
	orders := map[any]bool{nil: true}
	for name, property := range properties(node) {
		check(!orders[at(property, "order")], "gives %s no place of its own in the order", name)
		orders[at(property, "order")] = true
		check(
			at(property, "const") != nil || at(property, "title") != nil && at(property, "description") != nil,
			"lacks a title or description for %s",
			name,
		)
		inGroup := slices.ContainsFunc(list(node["groups"]), func(group any) bool { return at(group, "id") == at(property, "group") })
		check(inGroup || at(property, "group") == nil, "puts %s in an unknown group", name)
	}
	constants := map[any]bool{nil: true}
	for _, choice := range list(node["oneOf"]) {
		constant := at(choice, "properties", "auth_type", "const")
		check(kind == "object" && !constants[constant], "has a choice without an auth_type of its own")
		constants[constant] = true
	}
	return faults
}

func TestSpecRendersAsAForm(t *testing.T) {
	forBothRoles(t, func(s *story, role launch.Role) {
		spec := s.spec(role)
		var secrets []string
		walkSchema(spec["connectionSpecification"], "", func(where string, node object) {
			for _, fault := range formFaults(node) {
				s.Errorf("%q %s", where, fault)
			}
			if node["airbyte_secret"] == true {
				secrets = append(secrets, where)
			}
		})
		s.same("secrets", slices.Sorted(slices.Values(secrets)), []string{
			"credentials/client_id", "credentials/client_secret", "credentials/refresh_token", "credentials/service_account_info",
		})
		s.same("required fields", at(spec, "connectionSpecification", "required"), []string{"spreadsheet_id", "credentials"})
		page := map[launch.Role]string{launch.Destination: "writing", launch.Source: "reading"}[role]
		s.contains("documentationUrl", fmt.Sprint(spec["documentationUrl"]), "https://", page)
		if role == launch.Destination {
			s.contains("modes", encode(spec["supported_destination_sync_modes"]), `"overwrite"`, `"append"`, `"append_dedup"`)
		}
	})
}

func TestSpecSignsInThroughFieldsThatExist(t *testing.T) {
	forBothRoles(t, func(s *story, role launch.Role) {
		spec := s.spec(role)
		constants := map[string][]any{}
		walkSchema(
			spec["connectionSpecification"],
			"",
			func(where string, node object) { constants[where] = append(constants[where], node["const"]) },
		)
		pathOf := func(parts any) (where string) {
			for _, part := range list(parts) {
				where = path.Join(where, part.(string))
			}
			return where
		}
		auth := spec["advanced_auth"]
		s.same("the predicate can be met", slices.Contains(constants[pathOf(at(auth, "predicate_key"))], at(auth, "predicate_value")), true)
		// Without this block the platform looks for a flow by the image's name, and finds none.
		s.contains(
			"consent_url",
			fmt.Sprint(at(auth, "oauth_config_specification", "oauth_connector_input_specification", "consent_url")),
			"https://",
		)
		filled := map[string]bool{}
		for _, output := range []string{"complete_oauth_output_specification", "complete_oauth_server_output_specification"} {
			for _, field := range properties(at(auth, "oauth_config_specification", output)) {
				where := pathOf(at(field, "path_in_connector_config"))
				filled[where] = constants[where] != nil
			}
		}
		s.same(
			"fields that signing in fills",
			filled,
			object{"credentials/client_id": true, "credentials/client_secret": true, "credentials/refresh_token": true},
		)
	})
}

// The platform validates a saved config against the spec before the connector sees it.
func TestSpecTakesTheConfigsOfAirbytesConnector(t *testing.T) {
	forBothRoles(t, func(s *story, role launch.Role) {
		schema := s.spec(role)["connectionSpecification"]
		oauth, service, options := "oauth2.0", "service", object{}
		if role == launch.Source {
			oauth, service, options = "Client", "Service", object{
				"batch_size":                          200,
				"names_conversion":                    true,
				"remove_leading_trailing_underscores": true,
				"combine_number_word_pairs":           true,
				"combine_letter_number_pairs":         true,
				"remove_special_characters":           true,
				"allow_leading_numbers":               true,
				"read_empty_header_columns":           true,
				"stream_name_overrides":               []object{{"source_stream_name": "Sheet1", "custom_stream_name": "orders"}},
			}
		}
		for _, name := range slices.Sorted(maps.Keys(options)) {
			s.same("the spec has "+name, properties(schema)[name] != nil, true)
		}
		for _, credentials := range []object{
			{"auth_type": oauth, "client_id": "a", "client_secret": "b", "refresh_token": "c"}, {"auth_type": service, "service_account_info": "{}"},
		} {
			config := merged(
				options,
				object{"spreadsheet_id": "an-id", "credentials": credentials, "num_workers": 2, "row_batch_size": 100},
			)
			s.same("violations", s.violations(schema, config), nil)
			delete(credentials, "auth_type")
			s.same("a config without auth_type is refused", len(s.violations(schema, config)) > 0, true)
		}
	})
}

func TestImageDescribesItself(t *testing.T) {
	images, isImages := target.(*launch.Images)
	if !isImages {
		t.Skip("the target is a binary")
	}
	forBothRoles(t, func(s *story, role launch.Role) {
		config, err := images.Config(role)
		s.must(err)
		entrypoint := strings.Join(config.Entrypoint, " ")
		if !path.IsAbs(entrypoint) || !slices.Contains(config.Env, "AIRBYTE_ENTRYPOINT="+entrypoint) {
			s.Errorf("ENTRYPOINT is %q, which must be absolute and equal AIRBYTE_ENTRYPOINT in %q", entrypoint, config.Env)
		}
		s.same("the user", config.User, launch.User)
		for _, label := range []string{"io.airbyte.name", "io.airbyte.version"} {
			s.same("the label "+label+" is set", config.Labels[label] != "", true)
		}
	})
}
