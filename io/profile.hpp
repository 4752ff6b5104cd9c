// Profiles as data: the rules by name, and the files that choose among their values.
#pragma once

#include "io/json.hpp"

namespace tidemark {

/// One member of Profile.
struct Rule {
  struct Choice {
    std::string name;
    std::string_view meaning;
  };

  std::string name;
  std::vector<Choice> choices;  ///< In the order of the member's enumerators.
  std::size_t (*place_in)(const Profile&);
  void (*choose)(Profile&, std::size_t place);

  const Choice& choice_in(const Profile& profile) const { return choices[place_in(profile)]; }
  /// `profile`, with the choice at `place`.
  Profile with(Profile profile, std::size_t place) const {
    choose(profile, place);
    return profile;
  }
};

const std::vector<Rule>& all_rules();

/// The rules on which the two differ.
std::vector<const Rule*> differing_rules(const Profile& a, const Profile& b);

/// The names of the files in profiles/.
std::vector<std::string> bundled_profiles();

/// A bundled profile by its name, or else a file. Throws BadInput.
Profile load_profile(const std::string& name_or_file);

/// The "profile" of a scenario or a hello: a string as `load_profile` takes it, or a file's object. Throws
/// BadInput.
Profile read_profile(const Json& json);

/// What a file holds, with every rule.
Json profile_json(const Profile& profile);
/// The shortest that `read_profile` reads back anywhere: the name if it is bundled, or else the object.
Json profile_reference(const Profile& profile);

}  // namespace tidemark
