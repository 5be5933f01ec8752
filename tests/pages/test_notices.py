"""Model-written notices, parking pages, and short pages that are neither."""

# ruff: noqa: E501

import pytest

from classifier.page import read_page
from tests.pages.texts import BOATS, html

MENU = "".join(f"<li><a href=/{word}>{word} shop</a>" for word in BOATS.split()[:50])

OWN = [
    ("Down for a bit", "We're doing some planned maintenance and expect to be back online by 6 am. Thanks for your patience."),
    ("Boats", "<h1>Whoops</h1>That page doesn't exist. It may have been moved."),
    ("Page not found | Boats", f"<ul>{MENU}</ul><h1>Page not found</h1><p>Try the search, or go back to the home page."),
    ("", "Error establishing a database connection"),
    ("Lyra Casino", "Sorry, we cannot accept players from your country because of our licence."),
    ("Lyra Casino", "Access blocked. The Gambling Commission has prohibited us from offering our services to players from your country."),
    ("Boote", "Wegen Wartungsarbeiten ist unser Angebot derzeit nicht erreichbar. Bitte versuchen Sie es später erneut."),
    ("Bateaux", "Désolé, ce service n'est pas disponible dans votre pays."),
    ("Barcos", "Lo sentimos, la página que buscas no existe o ha sido eliminada."),
    ("Лодки", "На сайте ведутся технические работы. Приносим извинения за временные неудобства."),
    ("Tekne", "Aradığınız sayfa bulunamadı. Lütfen daha sonra tekrar deneyin."),
    ("船", "系统正在维护中，暂时无法访问，给您带来不便敬请谅解。"),
    ("船", "ただいまメンテナンス中です。ご迷惑をおかけして申し訳ございません。"),
    ("Hang tight", "Our engineers are installing some improvements. Everything should be up and running again within the hour."),
    ("404", "Ukurasa haupatikani"),
]  # fmt: skip
THIRD_PARTY = [
    ("Notice", "Access to this website has been blocked under an order of the High Court, because it offers illegal gambling."),
    ("Seized", "This domain has been seized by federal law enforcement in accordance with a warrant issued by a district court."),
    ("Your connection", "Your internet service is suspended because your last invoice is overdue. Pay the balance to restore it."),
    ("", "Доступ к ресурсу заблокирован по решению суда на основании федерального закона."),
    ("", "Situs ini diblokir karena mengandung konten perjudian atau pornografi, sesuai peraturan pemerintah."),
    ("", "Bu internet sitesine erişim mahkeme kararı ile engellenmiştir."),
    ("Blocked", "Blocked by order of the Third Commercial Court of Westmarch, case 12, under the Remote Wagering Statute. Questions go to the Ministry of Culture, Harbour Square, Eastgate."),
    ("Gone", "This website is no longer available.<p>online casino, video slots, poker rooms, sports betting, free spins, live roulette"),
    ("Avviso", "L'accesso a questo sito è stato inibito per provvedimento dell'autorità giudiziaria."),
]  # fmt: skip
PARKED = [
    ("boats.test", "Nothing lives here now. The domain can be leased, so write to us. Trending searches: casino, loans, slots, hotels, poker."),
    ("boats.test", "<h2>Related searches</h2><ul><li>Online Casino<li>Cheap Flights<li>Poker Bonus<li>Car Insurance</ul>"),
    ("boats.test", "<li>Online Casino<li>Slot Games<li>Poker Rooms<li>Sports Betting<li>Bingo Halls<li>Live Roulette<p>Privacy Policy"),
    ("Welcome", "This address is available to lease.<p>online casino, video slots, poker rooms, sports betting, free spins, live roulette"),
    ("Boote", "Sie können diese Domain mieten. Bitte wenden Sie sich an uns."),
    ("boats.test", "".join(f"<a href='/s?q={word}+bora'>{word} bora</a>" for word in ["kasino", "mikopo", "hoteli", "bima", "magari"])),
]  # fmt: skip
NEITHER = [
    ("Unblocked games", "Is this site blocked by your teacher? Play racing, puzzle and arcade games on our mirror."),
    ("Arcade", "When a site is blocked by your school, come here for snake, chess, pinball and football games."),
    ("Hill & Sons", "Boiler maintenance and repair across the region. Contact our team for a quote."),
    ("Court Chambers", "Our barristers appear in the High Court and advise on orders, appeals and government regulation."),
    ("Dojo", "Welcome to our home page. Unauthorized reproduction is forbidden."),
    ("Trial and Error", "A podcast about chemists, their failed experiments and the lucky accidents that followed."),
    ("Forbidden Planet", "Comics, graphic novels, toys and collectibles."),
    ("Boats", "Your browser is not supported. This app is not available without JavaScript."),
    ("casino.test", "Spin the reels, join live roulette tables and claim weekly cashback on blackjack. Popular searches: slots, poker, bingo, keno."),
    ("spin.test", "".join(f"<li><a href=/{game}>Live {game}</a>" for game in ["slots", "poker", "bingo", "keno", "roulette", "craps"])),
    ("Names Ltd", "<ul><li>Buy a domain<li>Virtual machines<li>Mailboxes<li>Certificates<li>Shop builder<li>Backups</ul>"),
    ("How to fix a 404 error", f"The page was not found, it says. {BOATS}"),
]  # fmt: skip


def read(title, body):
    return read_page(html(body, title).encode(), "text/html; charset=utf-8")


@pytest.mark.parametrize(("title", "body"), OWN, ids=lambda value: value[:20])
def test_a_sites_own_notice_keeps_its_words(title, body):
    page = read(title, body)
    assert page.state == "unavailable"
    assert page.own_words > 0


@pytest.mark.parametrize(("title", "body"), THIRD_PARTY, ids=lambda value: value[:20])
def test_anothers_notice_has_no_words_of_the_sites(title, body):
    page = read(title, body)
    assert (page.state, page.own_words) == ("unavailable", 0)


@pytest.mark.parametrize(("title", "body"), PARKED, ids=lambda value: value[:20])
def test_parking_pages(title, body):
    page = read(title, body)
    assert (page.state, page.own_words, page.is_default) == ("parked", 0, False)


@pytest.mark.parametrize(("title", "body"), NEITHER, ids=lambda value: value[:20])
def test_a_page_with_a_subject_is_no_notice(title, body):
    assert read(title, body).state in ("scored", "thin")


def test_a_default_page_says_so():
    assert read("Welcome to nginx!", "Further configuration is required.").is_default


def test_own_words_are_counted_up_to_a_full_page():
    assert [read("Two words", body).own_words for body in ("", "and | three more", BOATS * 2)] == [2, 5, 120]
