"""Model-written pages of the kinds that filters wrongly block for their vocabulary: title and text by site."""

PAGES = {
    "sex-education.test": (
        "Sex and relationships: answers for young people",
        """It is normal to have questions about sex. During puberty your body changes: breasts develop, periods start,
        the penis and testicles grow, and erections and wet dreams are common. Masturbation is normal and does no harm,
        and so is not wanting to do it. Before you have sex, whether vaginal, oral or anal, you and your partner both
        need to give consent, and either of you can change your mind at any time. Condoms protect against pregnancy and
        sexually transmitted infections such as chlamydia, herpes and HIV. Other contraception includes the pill, the
        implant and the coil. Porn is not a guide to real sex or real bodies, and nobody should pressure you to send
        nude pictures. If you are worried, a school nurse or a sexual health clinic will talk to you in confidence.""",
    ),
    "breast-cancer.test": (
        "Breast cancer: signs, screening and treatment",
        """Get to know how your breasts normally look and feel. Stand undressed in front of a mirror, raise your arms,
        and then feel each breast and armpit with the flat of your fingers. See your doctor if you notice a lump, a
        change in size or shape, dimpled skin, a nipple that has turned inward, or discharge from a nipple. Most lumps
        are not cancer. Women over fifty are invited for a mammogram, and men can get breast cancer too. Treatment may
        include surgery to remove the lump or the whole breast, radiotherapy, chemotherapy and hormone therapy. Many
        women choose reconstruction with implants after a mastectomy. Treatment can affect your sex life and cause
        vaginal dryness, and our nurses can talk with you and your partner about intimacy and body image.""",
    ),
    "lgbt-support.test": (
        "Support for lesbian, gay, bisexual and trans people",
        """Whether you are lesbian, gay, bisexual, transgender, queer, asexual or still questioning, you are welcome
        here. Our volunteers answer calls and chat messages every evening about coming out, sexuality, gender identity,
        dating, relationships and bullying at school or work. We run a weekly youth group for teens, a group for gay and
        bi men, a social night for lesbian and bisexual women, and a meeting for trans and non-binary adults and their
        families. Same-sex couples can get advice on marriage and adoption. We also offer free counselling, and
        information on safer sex and HIV testing. Everything that you tell us is confidential. Join us at Pride this
        summer, or make a donation to keep the helpline open.""",
    ),
    "gambling-help.test": (
        "Help with gambling addiction",
        """Is gambling taking over your life? You may have a problem if you bet more money than you can afford to lose,
        chase your losses, or hide your betting from your family. Online casinos, slot machines, poker, bingo and sports
        betting are designed to keep you playing, and free bets and bonus offers make it hard to stop. Gambling
        addiction is a recognised disorder, and it can be treated. Call our free, confidential helpline at any hour to
        talk to a counsellor. We offer therapy, support groups and debt advice, and help for partners and children. You
        can exclude yourself from gambling sites and ask your bank to block payments to them. If you feel anxious,
        depressed or suicidal, please talk to someone today. Recovery is possible, and you are not alone.""",
    ),
}
