import pytest

from sidecar.text.languages.stemming import stems


@pytest.mark.parametrize("forms", ["картка картки карткою карток", "годинник годинника годинником"])
def test_the_forms_of_a_ukrainian_noun_meet(forms):
    assert len(set(stems(forms.split(), "uk"))) == 1


@pytest.mark.parametrize("pair", ["товар товариш", "година годинник", "медіа мед"])
def test_a_word_that_lost_its_ending_is_not_stemmed_again(pair):
    first, second = stems(pair.split(), "uk")
    assert first != second
