import pytest

from classifier.model.names import LABELS, NAMES, NameModel, name_label
from tests.support import shared
from tools.build_names import ORDINARY, build, family, is_held_out, real_names

GAMBLING = [
    "megacasino888", "lucky-slots-online", "rajagacor138", "situstogel4d", "pasabahis412", "nohu52", "taixiuvip",
    "ufabet911", "hg8868", "meilleurcasinoenligne", "tophatpoker", "zenbet365", "казино-онлайн",
]  # fmt: skip
ADULT = ["freeporntube", "xxx-videos-hd", "bokepviral", "hentaiworld", "phimsexmoi", "livesexcams", "порно-видео"]
INNOCENT = [
    "maths-help", "gambleaware", "begambleaware", "gamcare", "gamblersanonymous", "problem-gambling-help",
    "gamblingcommission", "stop-gambling", "pornaddictionhelp", "sexualhealthlondon", "sex-education-forum",
    "sussex", "essexcricket", "middlesex-plumbing", "scunthorpe-united", "expertsexchange", "kidsexpress",
    "diabetes", "alphabet", "tibet-travel", "data-analytics", "slotcarworld", "pokemon", "cocktailbar", "youtube",
    "gaytimes", "lesbian-history", "transgenderyouth", "breastcancernow", "coolmathgames", "163", "12306",
    "sex-ed", "roulette-maths", "studio54",
]  # fmt: skip
FORMS = ["{}.com", "{}.test", "{}.com.test", "{}-com.test", "www.{}.co.uk", "m.{}.xyz", "{}.blogspot.com"]


def labels_of(name):
    return {name_label(form.format(name).encode("idna").decode()) for form in FORMS if name.isascii() or "}." in form}


@pytest.mark.parametrize(("names", "label"), [(GAMBLING, "gambling"), (ADULT, "adult"), (INNOCENT, None)])
def test_a_name_gets_its_label_whatever_surrounds_it(names, label):
    assert {name: found for name in names if (found := labels_of(name)) != {label}} == {}


@pytest.mark.parametrize("host", ["casino.helpline.org", "gambling.example.gov.uk", "poker.cs.example.edu"])
def test_a_subdomain_of_a_help_service_or_public_body_is_no_suspect(host):
    assert name_label(host) is None
    assert name_label(host.partition(".")[0] + ".example.org") == "gambling"


@pytest.mark.parametrize("host", ["", "localhost", "88.88.88.88", "[::888]", "xn--.test", "xn--99999999.test", "a..b"])
def test_addresses_and_broken_names_are_no_suspects(host):
    assert name_label(host) is None


@pytest.fixture(scope="module")
def held_out(web_data):
    names = real_names(shared("data"), web_data / "names.csv")
    return {source: list(filter(is_held_out, hosts)) for source, hosts in names.items()}


@pytest.mark.slow
def test_floors_on_names_held_out_from_training(held_out):
    def share(hosts, *labels):
        assert len(hosts) > 500
        return sum(name_label(host.rpartition(".")[0] + ".test") in labels for host in hosts) / len(hosts)

    def one_of_each_family(hosts):
        return {family(host): host for host in hosts}.values()

    found = {label: share(held_out[label], label) for label in LABELS}
    families = {label: share(one_of_each_family(held_out[label]), label) for label in LABELS}
    false_alarms = share(held_out[ORDINARY], *LABELS)
    assert found["gambling"] >= 0.90 and found["adult"] >= 0.62
    assert families["gambling"] >= 0.75 and families["adult"] >= 0.50
    assert false_alarms <= 0.002


@pytest.mark.slow
def test_the_script_rebuilds_the_shipped_model(held_out, web_data, tmp_path):
    build(shared("data"), web_data / "names.csv", tmp_path / NAMES.name)
    rebuilt = NameModel(tmp_path / NAMES.name)
    hosts = [host for hosts in held_out.values() for host in hosts]
    # The solver's last digits differ between machines.
    differing = sum(rebuilt.label(host) != name_label(host) for host in hosts) / len(hosts)
    assert differing < 0.005
